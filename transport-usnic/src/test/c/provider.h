/*
 * A libfabric provider named "usnic", for tests. It carries packets over UDP, serves the extension calls, and aborts
 * the process when a caller breaks a rule that an adapter would punish less visibly.
 *
 * Tests steer it through the exported fake_* variables, or through the environment: FAKE_USNIC_DEVICES=0,
 * FAKE_USNIC_NAME and FAKE_USNIC_ADDRESS (both for usnic_0), and FAKE_USNIC_SIGNALS=1.
 */
#pragma once
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_eq.h>
#include <rdma/fi_errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "usnic_ext.h"

enum { PREFIX = 64, IP_AND_UDP = 28, MAX_CREDITS = 4095, IOV_LIMIT = 4, MAX_CQ_ENTRIES = 1024 };

/* 127.0.0.0/16 is on the link, 127.1.0.0/16 is too but never answers ARP, and there is no route to the rest. */
#define HAS_ROUTE(in) (ntohl((in)->sin_addr.s_addr) >> 17 == 127 << 7)
#define ANSWERS(in) (ntohl((in)->sin_addr.s_addr) >> 16 == 127 << 8)

#define REQUIRE(condition, rule)                                    \
    do {                                                            \
        if (!(condition)) {                                         \
            fprintf(stderr, "usnic test provider: %s\n", rule);     \
            abort();                                                \
        }                                                           \
    } while (0)

extern atomic_int fake_open_objects;  /* fids and address vector entries */
extern atomic_int fake_no_interrupts; /* refuse FI_WAIT_FD, as older firmware does */
extern atomic_int fake_arp_pending;   /* no look-up ends while this is set */
extern atomic_int fake_silence_pending; /* nor does one of a silent peer while this is */
extern atomic_int fake_functions;     /* free virtual functions */
extern atomic_long fake_memlock;      /* the limit in bytes; at first the process's own */
extern atomic_long fake_locked;       /* the bytes that count against it */
extern atomic_int fake_receive_error; /* the next receive completes with this error */
extern atomic_int fake_send_error;    /* the next send completes with this error */

struct fabric {
    struct fid_fabric fid;
    const struct fi_usnic_info_v2 *device;
    atomic_int domains;
};

struct domain {
    struct fid_domain fid;
    struct fabric *fabric;
    atomic_int children, enabled_endpoints;
};

struct peer {
    struct sockaddr_in address;
    atomic_int sends;
    struct vector *vector;
    struct peer *next;
};

struct vector {
    struct fid_av fid;
    struct domain *domain;
    struct peer *peers;
    atomic_int endpoints;
    int is_asynchronous;
    struct events *events;
};

struct region {
    struct fid_mr fid;
    struct domain *domain;
    const char *start;
    size_t size;
    int operations;
};

static inline void *new_object(size_t size, size_t class, struct fi_ops *ops) {
    struct fid *fid = calloc(1, size);
    fid->fclass = class;
    fid->ops = ops;
    fake_open_objects++;
    return fid;
}

/* Poisons the object, so that a use after close fails at once. */
static inline int delete_object(void *object, size_t size) {
    explicit_bzero(object, size);
    free(object);
    fake_open_objects--;
    return 0;
}

/* Counts whole pages against the memlock limit. */
int lock_memory(size_t bytes);
void unlock_memory(size_t bytes);

/* The real provider keeps its devices, virtual functions and routes in lists that have no lock. */
void use_unlocked_list(void);

int open_extension(struct fid *fid, const char *name, uint64_t flags, void **ops, void *context);
int open_events(struct fid_fabric *fabric, struct fi_eq_attr *attr, struct fid_eq **eq, void *context);
int open_vector(struct fid_domain *domain, struct fi_av_attr *attr, struct fid_av **av, void *context);
int open_queue(struct fid_domain *domain, struct fi_cq_attr *attr, struct fid_cq **cq, void *context);
int open_endpoint(struct fid_domain *domain, struct fi_info *info, struct fid_ep **ep, void *context);
int try_wait(struct fid_fabric *fabric, struct fid **fids, int count);
