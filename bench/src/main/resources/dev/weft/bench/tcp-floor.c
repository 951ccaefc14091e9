/*
 * The floor for a TCP round trip: two processes that spin on non-blocking loopback sockets.
 * Usage: tcp-floor SIZE LEAD_IN_NANOS LENGTH_NANOS. Prints the median in nanoseconds.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { FASTEST_ROUND_TRIP_NANOS = 1000 };

static void require(int holds, const char *what) {
    if (!holds) {
        perror(what);
        exit(1);
    }
}

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

/* Returns 0 at the end of the stream. */
static int receive(int fd, char *message, long size) {
    for (long have = 0; have < size;) {
        long count = recv(fd, message + have, size - have, MSG_DONTWAIT);
        if (count == 0) {
            return 0;
        }
        require(count > 0 || errno == EAGAIN, "recv");
        have += count > 0 ? count : 0;
    }
    return 1;
}

static int without_delay(int fd) {
    int on = 1;
    require(fd >= 0 && setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0, "socket");
    return fd;
}

static int ascending(const void *a, const void *b) {
    return (*(const long *) a > *(const long *) b) - (*(const long *) a < *(const long *) b);
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: tcp-floor SIZE LEAD_IN_NANOS LENGTH_NANOS\n", stderr);
        return 2;
    }
    long size = atol(argv[1]), lead_in = atol(argv[2]), length = atol(argv[3]);
    long capacity = length / FASTEST_ROUND_TRIP_NANOS + 1;
    char *message = calloc(size, 1);
    long *samples = calloc(capacity, sizeof *samples);
    require(message && samples, "calloc");

    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t address_size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    require(bind(listener, (struct sockaddr *) &address, address_size) == 0 && listen(listener, 1) == 0, "listen");
    require(getsockname(listener, (struct sockaddr *) &address, &address_size) == 0, "getsockname");

    pid_t server = fork();
    require(server >= 0, "fork");
    if (server == 0) {
        int fd = without_delay(accept(listener, NULL, NULL));
        while (receive(fd, message, size)) {
            require(send(fd, message, size, 0) == size, "send");
        }
        return 0;
    }

    int fd = without_delay(socket(AF_INET, SOCK_STREAM, 0));
    require(connect(fd, (struct sockaddr *) &address, address_size) == 0, "connect");
    long start = now() + lead_in, count = 0, answered;
    do {
        long asked = now();
        require(send(fd, message, size, 0) == size && receive(fd, message, size), "round trip");
        answered = now();
        if (answered >= start) {
            samples[count++] = answered - asked;
        }
    } while (answered < start + length && count < capacity);
    close(fd);
    waitpid(server, NULL, 0);

    qsort(samples, count, sizeof *samples, ascending);
    printf("%ld\n", samples[count / 2]);
    return 0;
}
