/* The browser host. On a Node loop each call that returns int gives LG_EHOST.
 * This is a part of loopglass.h: include that. */
#ifndef LOOPGLASS_BROWSER_H
#define LOOPGLASS_BROWSER_H

/* ---- Tasks ----
 * A call with an `lg_job **handle` sets it, unless it is NULL. The handle is good for
 * lg_task_cancel until the callback starts, it is cancelled, or the loop is closed. */

typedef enum lg_priority { LG_USER_VISIBLE, LG_USER_BLOCKING, LG_BACKGROUND } lg_priority;

/* scheduler.postTask. The callback's result resolves *promise. If promise is NULL, an error is
 * an uncaught exception instead. */
int lg_post_task(lg_loop *loop, lg_priority priority, double delay_ms, lg_callback callback,
                 lg_promise **promise, lg_job **handle);
/* scheduler.yield, with the priority of the task that the caller descends from. The callback is
 * never called: it only names the step. */
int lg_yield(lg_loop *loop, lg_callback name, lg_promise **promise);
/* Queues the callback where a yield of that priority would go. */
int lg_post_continuation(lg_loop *loop, lg_priority priority, lg_callback callback,
                         lg_job **handle);
/* TaskController.setPriority, for handles from lg_post_task and lg_post_continuation. Among the
 * tasks of the new priority, each takes the place that its age gives it. */
int lg_tasks_set_priority(lg_loop *loop, lg_job *const *handles, size_t count,
                          lg_priority priority);
int lg_request_animation_frame(lg_loop *loop, lg_callback callback, lg_job **handle);
int lg_request_idle_callback(lg_loop *loop, lg_callback callback, lg_job **handle);
/* Runs the callback in the present or next frame, after the animation callbacks, which is where
 * resize observers go. It is no step, but what it passes to lg_continue_task can be. */
int lg_before_drawing(lg_loop *loop, lg_callback callback);
int lg_task_cancel(lg_loop *loop, lg_job *handle);
/* From the group of a task's LG_EVENT_SCHEDULED: how urgent it is. The lower goes first. */
uint32_t lg_task_level(uint32_t group);

/* The timestamp that the callbacks of the latest frame share. */
int64_t lg_frame_time_ns(const lg_loop *loop);
/* When the latest idle period ends. */
int64_t lg_idle_deadline_ns(const lg_loop *loop);

/* ---- Events ---- */

/* The user's input: it arrives when the clock reads at_ms, and goes before every waiting task. */
int lg_user_input(lg_loop *loop, double at_ms, lg_callback callback);
/* Runs the callback after the microtask checkpoint and before any other task, as the next
 * listener of an event that no script dispatched. It counts as a step only if is_step. */
int lg_continue_task(lg_loop *loop, lg_callback callback, bool is_step);
/* Takes an error that a listener threw inside a script's dispatch, and calls the listeners for
 * LG_UNCAUGHT_EXCEPTION now. -EINTR if one of them gave LG_ABORT. */
int lg_report_error(lg_loop *loop, void *error);

/* ---- The page ---- */

#define LG_MIN_REFRESH_RATE 1
#define LG_MAX_REFRESH_RATE 1000
#define LG_MAX_COST_MS 3600000

typedef struct lg_page_options {
  double refresh_rate;   /* frames a second */
  double frame_cost_ms;  /* to draw any frame */
  double change_cost_ms; /* virtual clock only: to make one change to the tree */
  double layout_cost_ms; /* virtual clock only: to draw one node for the first time */
} lg_page_options;

/* 60 frames a second, and what Chromium takes for an empty element. */
lg_page_options lg_page_defaults(void);
int lg_page_configure(lg_loop *loop, const lg_page_options *options);
/* Accounts for one change to the tree. If it is visible, the page needs a frame, in which
 * added_nodes are laid out. */
int lg_page_change(lg_loop *loop, bool visible, uint32_t added_nodes);

#endif
