/*
 * Bounces one cache line between the first two processors that this process may use.
 * Prints the median round trip in nanoseconds.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* A line's place in the cache changes its time, so each batch takes another. */
enum { BATCHES = 63, TRIPS = 200 };

static struct {
    _Alignas(128) atomic_int turn;
} lines[BATCHES];

static cpu_set_t allowed;

static void pin(int rank) {
    cpu_set_t one;
    CPU_ZERO(&one);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &allowed) && rank-- == 0) {
            CPU_SET(cpu, &one);
        }
    }
    if (sched_setaffinity(0, sizeof one, &one) != 0) {
        perror("cache-line needs two processors");
        exit(1);
    }
}

static void bounce(atomic_int *turn, int first) {
    for (int mine = first; mine < 2 * TRIPS; mine += 2) {
        while (atomic_load_explicit(turn, memory_order_acquire) != mine) {
        }
        atomic_store_explicit(turn, mine + 1, memory_order_release);
    }
}

static void *answer(void *unused) {
    pin(1);
    for (int batch = 0; batch < BATCHES; batch++) {
        bounce(&lines[batch].turn, 1);
    }
    return unused;
}

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

static int ascending(const void *a, const void *b) {
    return (*(const long *) a > *(const long *) b) - (*(const long *) a < *(const long *) b);
}

int main(void) {
    pthread_t other;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || pthread_create(&other, NULL, answer, NULL) != 0) {
        fputs("cache-line cannot start its second thread\n", stderr);
        return 1;
    }
    pin(0);
    long nanos[BATCHES];
    for (int batch = 0; batch < BATCHES; batch++) {
        long start = now();
        bounce(&lines[batch].turn, 0);
        nanos[batch] = now() - start;
    }
    pthread_join(other, NULL);
    qsort(nanos, BATCHES, sizeof *nanos, ascending);
    printf("%.1f\n", (double) nanos[BATCHES / 2] / TRIPS);
    return 0;
}
