#include "scheduler.h"

#include "address_space.h"
#include "engine.h"
#include "failure.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { COMMANDS_PER_TURN = 256, POLL_MICROSECONDS = 10, TIMER_SLACK_NS = 1000 };

struct job {
    uint64_t batch, fence, fence_value;
    struct job *next;
};

// The engine's position is in the first job.
struct queue {
    struct job *first, *last;
    struct engine engine;
    struct queue *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t job_submitted = PTHREAD_COND_INITIALIZER;
// The live queues, oldest first.
static struct queue *queues;
static uint32_t last_queue_id;

void gpu_lock(void) {
    pthread_mutex_lock(&lock);
}

void gpu_unlock(void) {
    pthread_mutex_unlock(&lock);
}

// The link to a queue, or the null link at the list's end.
static struct queue **link_to(uint32_t id) {
    struct queue **link = &queues;
    while (*link && (*link)->engine.queue_id != id)
        link = &(*link)->next;
    return link;
}

static void drop_first_job(struct queue *queue) {
    struct job *job = queue->first;
    queue->first = job->next;
    free(job);
    if (queue->first)
        queue->engine.position = queue->first->batch;
}

int queue_create(uint32_t *id) {
    struct queue *queue = resize_array(NULL, 1, sizeof *queue);
    *id = ++last_queue_id;
    *queue = (struct queue){.engine.queue_id = *id};
    *link_to(*id) = queue;
    return 0;
}

int queue_destroy(uint32_t id) {
    struct queue **link = link_to(id), *queue = *link;
    if (!queue)
        return ENOENT;
    *link = queue->next;
    while (queue->first)
        drop_first_job(queue);
    free(queue);
    return 0;
}

int queue_submit(uint32_t id, uint64_t batch, uint64_t fence, uint64_t fence_value) {
    struct queue *queue = *link_to(id);
    if (!queue)
        return ENOENT;
    struct job *job = resize_array(NULL, 1, sizeof *job);
    *job = (struct job){batch, fence, fence_value, NULL};
    if (queue->first) {
        queue->last->next = job;
    } else {
        queue->first = job;
        queue->engine.position = batch;
    }
    queue->last = job;
    pthread_cond_signal(&job_submitted);
    return 0;
}

// Returns whether any command ran.
static bool take_turn(struct queue *queue) {
    int commands = 0;
    for (; commands < COMMANDS_PER_TURN && queue->first; commands++) {
        enum step step = engine_step(&queue->engine);
        if (step == STEP_WAITING)
            break;
        if (step == STEP_JOB_ENDED) {
            if (queue->first->fence)
                gpu_store64(queue->first->fence, queue->first->fence_value);
            drop_first_job(queue);
        }
    }
    return commands > 0;
}

__attribute__((noreturn)) static void *run_queues(void *unused __attribute__((unused))) {
    prctl(PR_SET_TIMERSLACK, TIMER_SLACK_NS);
    gpu_lock();
    for (;;) {
        bool any_job = false, any_progress = false;
        for (struct queue *queue = queues; queue; queue = queue->next) {
            any_progress |= take_turn(queue);
            any_job |= queue->first != NULL;
        }
        if (!any_job) {
            pthread_cond_wait(&job_submitted, &lock);
            continue;
        }
        gpu_unlock();
        if (!any_progress)
            usleep(POLL_MICROSECONDS);
        gpu_lock();
    }
}

void scheduler_start(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_queues, NULL))
        fatal("cannot start the GPU's thread");
    pthread_detach(thread);
}
