/* A worker process, as the tuner sees it: requests and replies are lines of JSON on a socket. It
 * is spawned and not forked, since drivers do not survive a fork, and it dies with the tuner. */
#ifndef AKTUNE_PROCESS_H
#define AKTUNE_PROCESS_H

#include <jansson.h>
#include <stdbool.h>
#include <sys/types.h>

/* The worker's end of the socket. */
enum { PROCESS_SOCKET = 3 };

/* All zero until it is first asked, and again once it is killed. */
typedef struct {
    pid_t pid;
    int socket, log;
} worker_process;

typedef enum { PROCESS_REPLIED, PROCESS_BUSY, PROCESS_DIED } process_outcome;

/* Takes the request, and starts the process if there is none. False, with errno, if it cannot. */
bool process_ask(worker_process *child, json_t *request);

/* Waits at most `seconds`, or until the descriptor `alarm` can be read. If the process died it is
 * cleared away, and *reply is {"status": "crash", "reason"}. */
process_outcome process_listen(worker_process *child, double seconds, int alarm, json_t **reply);

/* These also reach whatever the worker has started, such as a linker. */
void process_signal(const worker_process *child, int signal_number);
void process_kill(worker_process *child);

/* One message, on either side. Receiving blocks, and gives NULL at the end. */
bool process_send(int socket, const json_t *message);
json_t *process_receive(int socket);

#endif
