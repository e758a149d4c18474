#include "engine.h"

#include "address_space.h"
#include "failure.h"
#include "settings.h"

#include <inttypes.h>

enum command_type { TYPE_MI = 0, TYPE_BLITTER = 2, TYPE_PIPELINE = 3, TYPE_RESOURCE_BARRIER = 5 };

enum step engine_step(struct engine *engine) {
    const uint32_t *command = gpu_memory(engine->position);
    uint32_t header = command[0], words = usual_command_words(header);
    if (settings.debug_level >= DEBUG_EVERY_COMMAND && header && !engine->kernel_end_ns)
        debug(DEBUG_EVERY_COMMAND, "q%u %" PRIx64 ": %08x %08x %08x %08x", engine->queue_id, engine->position,
              header, command[1], command[2], command[3]);

    enum step step = STEP_UNKNOWN;
    switch (bits(header, 29, 31)) {
    case TYPE_MI:
        words = mi_command_words(header);
        step = run_mi_command(engine, command);
        break;
    case TYPE_BLITTER:
        step = run_blitter_command(command);
        break;
    case TYPE_PIPELINE:
        words = pipeline_command_words(header);
        step = run_pipeline_command(engine, command);
        break;
    case TYPE_RESOURCE_BARRIER:
        step = STEP_DONE;
        break;
    }
    if (step == STEP_UNKNOWN)
        debug(DEBUG_UNKNOWN, "skipped command %08x", header);
    if (step == STEP_DONE || step == STEP_UNKNOWN)
        engine->position += words * sizeof *command;
    return step;
}
