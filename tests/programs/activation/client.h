/* A use of Level Zero, apart from the way that it is reached. */
#pragma once

/* The loader's header uses `bool` and does not include this. */
#include <stdbool.h>

#include <level_zero/loader/ze_loader.h>

/* Returns 0 if all went well. */
int client_run(void);
