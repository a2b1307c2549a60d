/* Runs a recipe on a device. */
#ifndef AKSCAN_LAUNCH_H
#define AKSCAN_LAUNCH_H

#include "plan.h"

/* As in run.h. */
size_t launch_workspace_bytes(const plan *self, const call *subject);
ak_status launch_reserve(const plan *self, const call *subject, workspace_area **scratch);

/* Enqueues the recipe. `given` is the caller's workspace, or NULL, as memory of the runner. */
ak_status launch_recipe(const plan *self, call *subject, const grid_view *given);

#endif
