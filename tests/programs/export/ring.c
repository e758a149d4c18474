/* MPI ranks pass a token from the last to the first, twice. Each runs a kernel while it has the token. */
#include <mpi.h>

#include "gpu.h"

enum { LAPS = 2 };

int main(int argc, char **argv) {
    int rank, size, token = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    struct gpu gpu = open_gpu("turn");
    for (int lap = 0; lap < LAPS; lap++) {
        if (lap > 0 || rank < size - 1)
            MPI_Recv(&token, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        run_kernel(&gpu, "turn");
        if (lap < LAPS - 1 || rank > 0)
            MPI_Send(&token, 1, MPI_INT, (rank + size - 1) % size, 0, MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
