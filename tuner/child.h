/* A worker process, as the tuner sees it: requests and replies are lines of JSON on a socket. It
 * is spawned and not forked, since drivers do not survive a fork, and it dies with the tuner. */
#ifndef AKTUNE_CHILD_H
#define AKTUNE_CHILD_H

#include <jansson.h>
#include <stdbool.h>
#include <sys/types.h>

/* The worker's end of the socket. */
enum { CHILD_SOCKET = 3 };

/* All zero until it is first asked, and again once it is killed. */
typedef struct {
    pid_t pid;
    int socket, log;
} child_process;

typedef enum { CHILD_REPLIED, CHILD_BUSY, CHILD_DIED } child_outcome;

/* Takes the request, and starts the process if there is none. False, with errno, if it cannot. */
bool child_ask(child_process *child, json_t *request);

/* Waits at most `seconds`, or until the descriptor `alarm` can be read. If the process died it is
 * cleared away, and *reply is {"status": "crash", "reason"}. */
child_outcome child_listen(child_process *child, double seconds, int alarm, json_t **reply);

/* These also reach whatever the worker has started, such as a linker. */
void child_signal(const child_process *child, int signal_number);
void child_kill(child_process *child);

/* One message, on either side. Receiving blocks, and gives NULL at the end. */
bool child_send(int socket, const json_t *message);
json_t *child_receive(int socket);

#endif
