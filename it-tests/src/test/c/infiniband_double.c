/*
 * A stand-in for libibverbs with adapters inside one process. It shows what Soft-RoCE cannot: routing by LID, path bits,
 * other drivers' ways, and events on demand. It is strict about what real adapters are strict about.
 *
 * hca0 and hca1 share a fabric; hca2 is alone in another; "locked" cannot be opened. Every other profile has a fabric
 * with two adapters, such as mlx5_0 and mlx5_1. On RoCE the last byte of an adapter's address stands for its LID.
 */
#define _GNU_SOURCE
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "driver_profiles.h"

#undef ibv_query_port
#undef ibv_reg_mr

enum { PROFILES = sizeof profiles / sizeof *profiles, DEVICES = 2 + 2 * PROFILES };
enum { LMC_MASK = 3, MOST_EVENTS = 1024, TABLE = 4096, HEADER = 40, TICK_MICROS = 20, PENDING = -1 };

static struct adapter {
    struct ibv_device device;
    const struct profile *profile;
    int fabric, lid, mtu, is_silent;
} adapters[DEVICES] = {
    {{.name = "hca0"}, profiles, 0, 0x10, IBV_MTU_4096},
    {{.name = "hca1"}, profiles, 0, 0x20, IBV_MTU_1024},
    {{.name = "hca2"}, profiles, 1, 0x20, IBV_MTU_4096},
    {{.name = "locked"}, profiles, 2, 0x30, IBV_MTU_4096},
};

__attribute__((constructor)) static void add_families(void) {
    for (int i = 4; i < DEVICES; i++) {
        adapters[i] = adapters[i % 2];
        adapters[i].profile = &profiles[i / 2 - 1];
        adapters[i].fabric = 1 + i / 2;
        sprintf(adapters[i].device.name, "%s_%d", adapters[i].profile->name, i % 2);
    }
}

struct context { struct ibv_context ibv; struct ibv_async_event events[MOST_EVENTS]; unsigned first, end; };
struct region { struct ibv_mr ibv; int access, windows; };
struct window { struct ibv_mw ibv; struct qp *pair; uint32_t key; struct ibv_mw_bind_info bound; };
struct handle { struct ibv_ah ibv; struct ibv_ah_attr to; };
struct completion { struct completion *next; struct ibv_wc wc; unsigned retires; };
struct completions { struct completion *first, *last; int size; };
struct cq { struct ibv_cq ibv; struct completions entries; int armed; };
struct request { struct request *next; struct ibv_send_wr wr; struct ibv_sge sge; int has_stalled; char copy[]; };
struct queue { struct request *first, *last; unsigned size, depth; };
struct qp { struct ibv_qp ibv; struct ibv_qp_attr attr; struct queue sends, receives; struct completions late; unsigned in_use, unsignalled, windows; };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_came = PTHREAD_COND_INITIALIZER, time_is_up = PTHREAD_COND_INITIALIZER;
static struct context *contexts[TABLE];
static struct region *regions[TABLE];
static struct window *windows[TABLE];
static struct qp *pairs[TABLE];
static unsigned serial;
static int objects, datagrams_to_drop, datagrams_to_fail, has_work, registrations, stalls, last_path_mtu;
static int binds_to_fail, fork_guards;
static long bytes_read, bytes_unflushed, bytes_sent, bytes_locked, most_locked = -1;
static unsigned largest_transfer = -1;

static void unlock(int *unused) { pthread_mutex_unlock(&lock); }
#define LOCKED __attribute__((cleanup(unlock))) int held = pthread_mutex_lock(&lock)
#define FAIL(code) return errno = (code), NULL

static void *make(size_t size) { __atomic_add_fetch(&objects, 1, __ATOMIC_SEQ_CST); return calloc(1, size); }
static int unmake(void *object) { __atomic_sub_fetch(&objects, 1, __ATOMIC_SEQ_CST); free(object); return 0; }
static struct adapter *adapter_of(struct ibv_context *context) { return (struct adapter *) context->device; }
static const struct profile *profile_of(struct ibv_context *context) { return adapter_of(context)->profile; }

/* Returns a number that is not used again soon, and that modulo TABLE is the object's slot. */
static unsigned enter(void *table, void *object) {
    void **slots = table;
    while (slots[++serial % TABLE]) {}
    slots[serial % TABLE] = object;
    return serial;
}

static struct qp *find_pair(unsigned number) {
    struct qp *qp = pairs[number % TABLE];
    return qp && qp->ibv.qp_num == number ? qp : NULL;
}

static void raise_event(struct ibv_context *ibv, struct ibv_async_event event) {
    struct context *context = (struct context *) ibv;
    if (context->end - context->first == MOST_EVENTS) return;
    context->events[context->end++ % MOST_EVENTS] = event;
    eventfd_write(ibv->async_fd, 1);
}

static const char SECRET[] = "for the peer's eyes only";
static int secrets_seen, reads_until_cut;

/* Moves bytes across the fabric, and notes whether the secret shows in them. */
static void carry(void *to, const void *from, size_t length) {
    secrets_seen += length && memmem(from, length, SECRET, sizeof SECRET - 1);
    memcpy(to, from, length);
}

static int push(struct queue *queue, struct ibv_send_wr wr) {
    if (queue->size == queue->depth) return ENOMEM;
    struct request *request = calloc(1, sizeof *request + (wr.send_flags & IBV_SEND_INLINE ? wr.sg_list->length : 0));
    request->wr = wr;
    if (wr.num_sge) request->sge = *wr.sg_list;
    if (wr.send_flags & IBV_SEND_INLINE) memcpy(request->copy, (void *) request->sge.addr, request->sge.length);
    *(queue->size++ ? &queue->last->next : &queue->first) = request;
    queue->last = request;
    return 0;
}

static void pop(struct queue *queue) {
    struct request *request = queue->first;
    queue->first = request->next;
    queue->size--;
    free(request);
}

static void append(struct completions *list, struct ibv_wc wc, unsigned retires) {
    struct completion *entry = malloc(sizeof *entry);
    *entry = (struct completion) {NULL, wc, retires};
    *(list->size++ ? &list->last->next : &list->first) = entry;
    list->last = entry;
}

static struct completion take(struct completions *list) {
    struct completion entry = *list->first;
    free(list->first);
    list->first = entry.next;
    list->size--;
    return entry;
}

static void complete(struct ibv_cq *ibv, struct ibv_wc wc, unsigned retires) {
    struct cq *cq = (struct cq *) ibv;
    if (cq->entries.size == ibv->cqe) {
        raise_event(ibv->context, (struct ibv_async_event) {{.cq = ibv}, IBV_EVENT_CQ_ERR});
        return;
    }
    append(&cq->entries, wc, retires);
    if (cq->armed) eventfd_write(ibv->channel->fd, 1);
    cq->armed = 0;
}

static int allows(struct ibv_pd *pd, uint32_t key, uint64_t address, uint32_t length, int access) {
    struct region *region = regions[key % TABLE];
    return !length || (region && region->ibv.lkey == key && region->ibv.pd == pd && (region->access & access) == access
        && address >= (uint64_t) region->ibv.addr && address + length <= (uint64_t) region->ibv.addr + region->ibv.length);
}

/* Judges a peer's read or write that arrives on a pair. A region's own key works on every pair of its domain. */
static int opens(struct qp *qp, uint32_t key, uint64_t address, uint32_t length, int access) {
    struct window *window = windows[(key >> 8) % TABLE];
    if (!(qp->attr.qp_access_flags & access)) return 0;
    if (!window || window->key != key) return allows(qp->ibv.pd, key, address, length, access);
    struct ibv_mw_bind_info *bound = &window->bound;
    if (window->pair != qp || !(bound->mw_access_flags & access)) return 0;
    if (profile_of(qp->ibv.context)->ignores_window_bounds) return allows(qp->ibv.pd, bound->mr->lkey, address, length, 0);
    return address >= bound->addr && address + length <= bound->addr + bound->length;
}

static int bind_window(struct qp *qp, struct ibv_send_wr *wr) {
    struct window *window = windows[(wr->bind_mw.rkey >> 8) % TABLE];
    struct ibv_mw_bind_info *info = &wr->bind_mw.bind_info;
    int needs = IBV_ACCESS_MW_BIND | (info->mw_access_flags & IBV_ACCESS_REMOTE_WRITE ? IBV_ACCESS_LOCAL_WRITE : 0);
    /* An adapter would bind whichever window has taken the number. */
    if (!window || &window->ibv != wr->bind_mw.mw) abort();
    if ((binds_to_fail && binds_to_fail--) || window->pair || window->ibv.pd != qp->ibv.pd || !info->length
        || !allows(qp->ibv.pd, info->mr->lkey, info->addr, info->length, needs)) return IBV_WC_MW_BIND_ERR;
    *window = (struct window) {window->ibv, qp, wr->bind_mw.rkey, *info};
    ((struct region *) info->mr)->windows++;
    qp->windows++;
    return IBV_WC_SUCCESS;
}

/* A forbidden access ends the owner's pair too. */
static int refuse(struct qp *owner) {
    owner->ibv.state = IBV_QPS_ERR;
    raise_event(owner->ibv.context, (struct ibv_async_event) {{.qp = &owner->ibv}, IBV_EVENT_QP_ACCESS_ERR});
    return IBV_WC_REM_ACCESS_ERR;
}

static int lid_in(struct ibv_ah_attr *to) { return to->is_global ? to->grh.dgid.raw[15] : to->dlid; }

static struct qp *route(struct qp *from, struct ibv_ah_attr *to, unsigned number) {
    struct qp *peer = find_pair(number);
    if (!peer || peer->ibv.state != IBV_QPS_RTS || peer->attr.pkey_index != from->attr.pkey_index) return NULL;
    struct adapter *here = adapter_of(from->ibv.context), *there = adapter_of(peer->ibv.context);
    return here->fabric == there->fabric && (lid_in(to) & ~LMC_MASK) == there->lid
        && to->is_global == here->profile->is_roce ? peer : NULL;
}

static int agree(struct qp *one, struct qp *other) {
    return other->attr.dest_qp_num == one->ibv.qp_num && other->attr.path_mtu == one->attr.path_mtu
        && other->attr.rq_psn == one->attr.sq_psn && other->attr.max_dest_rd_atomic >= one->attr.max_rd_atomic
        && lid_in(&other->attr.ah_attr) == (adapter_of(one->ibv.context)->lid | one->attr.ah_attr.src_path_bits);
}

/* Returns the request's status, or PENDING while the receiver is silent or has no buffer. */
static int execute(struct qp *qp, struct request *request) {
    struct ibv_send_wr *wr = &request->wr;
    struct ibv_sge sge = request->sge;
    int is_inline = wr->send_flags & IBV_SEND_INLINE, is_datagram = qp->ibv.qp_type == IBV_QPT_UD;
    if (qp->ibv.state == IBV_QPS_ERR) return IBV_WC_WR_FLUSH_ERR;
    if (wr->opcode == IBV_WR_BIND_MW) return bind_window(qp, wr);
    int needs = wr->opcode == IBV_WR_RDMA_READ ? IBV_ACCESS_LOCAL_WRITE : 0;
    if (!is_inline && !allows(qp->ibv.pd, sge.lkey, sge.addr, sge.length, needs)) return IBV_WC_LOC_PROT_ERR;

    struct qp *peer = is_datagram ? route(qp, &((struct handle *) wr->wr.ud.ah)->to, wr->wr.ud.remote_qpn)
                                  : route(qp, &qp->attr.ah_attr, qp->attr.dest_qp_num);
    if (is_datagram) {
        if (datagrams_to_fail && datagrams_to_fail--) return IBV_WC_LOC_QP_OP_ERR;
        int is_dropped = datagrams_to_drop & 1;
        datagrams_to_drop >>= 1;
        if (is_dropped) return IBV_WC_SUCCESS;
        if (!peer || peer->attr.qkey != wr->wr.ud.remote_qkey || !peer->receives.size) return IBV_WC_SUCCESS;
    } else if (!peer || !agree(qp, peer) || sge.length > largest_transfer) {
        return IBV_WC_RETRY_EXC_ERR;
    } else if (adapter_of(peer->ibv.context)->is_silent) {
        return PENDING;
    }
    if (wr->opcode == IBV_WR_RDMA_WRITE) {
        if (!opens(peer, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr, sge.length, IBV_ACCESS_REMOTE_WRITE)) return refuse(peer);
        carry((void *) wr->wr.rdma.remote_addr, is_inline ? request->copy : (char *) sge.addr, sge.length);
        bytes_unflushed += sge.length;
        return IBV_WC_SUCCESS;
    }
    if (wr->opcode == IBV_WR_RDMA_READ) {
        if (!opens(peer, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr, sge.length, IBV_ACCESS_REMOTE_READ)) return refuse(peer);
        if (reads_until_cut && !--reads_until_cut) sge.length = (sge.length - 1) / 1024 * 1024;
        carry((void *) sge.addr, (void *) wr->wr.rdma.remote_addr, sge.length);
        bytes_read += sge.length;
        bytes_unflushed = 0;
        return IBV_WC_SUCCESS;
    }

    struct queue *receives = &peer->receives;
    if (!receives->size) {
        stalls += !request->has_stalled;
        request->has_stalled = 1;
        return PENDING;
    }
    struct request *buffer = receives->first;
    unsigned skip = is_datagram ? HEADER : 0;
    if (skip + sge.length > buffer->sge.length) return IBV_WC_REM_INV_REQ_ERR;
    if (!allows(peer->ibv.pd, buffer->sge.lkey, buffer->sge.addr, buffer->sge.length, IBV_ACCESS_LOCAL_WRITE)) return IBV_WC_REM_OP_ERR;
    carry((char *) buffer->sge.addr + skip, is_inline ? request->copy : (char *) sge.addr, sge.length);
    bytes_sent += sge.length;
    complete(peer->ibv.recv_cq, (struct ibv_wc) {
        .wr_id = buffer->wr.wr_id, .opcode = IBV_WC_RECV, .byte_len = skip + sge.length, .imm_data = wr->imm_data,
        .qp_num = peer->ibv.qp_num, .src_qp = qp->ibv.qp_num,
        .wc_flags = wr->opcode == IBV_WR_SEND_WITH_IMM ? IBV_WC_WITH_IMM : 0}, 0);
    pop(receives);
    return IBV_WC_SUCCESS;
}

static void advance(struct qp *qp) {
    for (int status; qp->sends.size && (status = execute(qp, qp->sends.first)) != PENDING; pop(&qp->sends)) {
        struct ibv_send_wr *wr = &qp->sends.first->wr;
        qp->unsignalled++;
        if (status) qp->ibv.state = IBV_QPS_ERR;
        if (status || wr->send_flags & IBV_SEND_SIGNALED) {
            struct ibv_wc wc = {.wr_id = wr->wr_id, .status = status, .qp_num = qp->ibv.qp_num};
            if (profile_of(qp->ibv.context)->is_instant) complete(qp->ibv.send_cq, wc, qp->unsignalled);
            else append(&qp->late, wc, qp->unsignalled);
            qp->unsignalled = 0;
        }
    }
    for (; qp->ibv.state == IBV_QPS_ERR && qp->receives.size; pop(&qp->receives)) {
        struct ibv_wc wc = {.wr_id = qp->receives.first->wr.wr_id, .status = IBV_WC_WR_FLUSH_ERR, .qp_num = qp->ibv.qp_num};
        complete(qp->ibv.recv_cq, wc, 0);
    }
}

/* Requests leave a tick after they were posted, and complete a tick after they have arrived. */
static void *run_fabric(void *unused) {
    for (;; usleep(TICK_MICROS)) {
        LOCKED;
        if (!has_work) {
            pthread_cond_wait(&work_came, &lock);
            continue;
        }
        has_work = 0;
        for (int slot = 0; slot < TABLE; slot++) {
            struct qp *qp = pairs[slot];
            if (!qp || profile_of(qp->ibv.context)->is_instant) continue;
            while (qp->late.size) {
                struct completion entry = take(&qp->late);
                complete(qp->ibv.send_cq, entry.wc, entry.retires);
            }
            advance(qp);
            has_work |= qp->late.size;
        }
    }
    return NULL;
}

static void set_going(struct qp *qp) {
    static pthread_t fabric;
    if (profile_of(qp->ibv.context)->is_instant) return advance(qp);
    if (!fabric) pthread_create(&fabric, NULL, run_fabric, NULL);
    has_work = 1;
    pthread_cond_signal(&work_came);
}

static int post_send(struct ibv_qp *ibv, struct ibv_send_wr *wr, struct ibv_send_wr **bad) {
    LOCKED;
    struct qp *qp = (struct qp *) ibv;
    for (; (*bad = wr); wr = wr->next, qp->in_use++) {
        if (ibv->state < IBV_QPS_RTS) return EINVAL;
        if (wr->opcode == IBV_WR_BIND_MW && (wr->num_sge || wr->imm_data)) return EINVAL;
        struct ibv_send_wr taken = *wr;
        if (profile_of(ibv->context)->ignores_inline) taken.send_flags &= ~IBV_SEND_INLINE;
        if (taken.send_flags & IBV_SEND_INLINE && wr->sg_list->length > qp->attr.cap.max_inline_data) return EINVAL;
        if (qp->in_use == qp->sends.depth || push(&qp->sends, taken)) return ENOMEM;
    }
    set_going(qp);
    return 0;
}

static int post_recv(struct ibv_qp *ibv, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad) {
    LOCKED;
    struct qp *qp = (struct qp *) ibv, *peer = find_pair(qp->attr.dest_qp_num);
    for (; (*bad = wr); wr = wr->next) {
        if (ibv->state == IBV_QPS_RESET) return EINVAL;
        if (push(&qp->receives, (struct ibv_send_wr) {.wr_id = wr->wr_id, .sg_list = wr->sg_list, .num_sge = 1})) return ENOMEM;
    }
    if (peer && peer->sends.size) set_going(peer);
    return 0;
}

static int poll_cq(struct ibv_cq *ibv, int most, struct ibv_wc *out) {
    struct completions *entries = &((struct cq *) ibv)->entries;
    if (!__atomic_load_n(&entries->size, __ATOMIC_SEQ_CST)) return 0;
    LOCKED;
    int count = 0;
    while (count < most && entries->size) {
        struct completion entry = take(entries);
        struct qp *qp = find_pair(entry.wc.qp_num);
        if (qp) qp->in_use -= entry.retires;
        out[count++] = entry.wc;
    }
    return count;
}

static int req_notify_cq(struct ibv_cq *cq, int solicited) { LOCKED; ((struct cq *) cq)->armed = 1; return 0; }

static struct ibv_mw *alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type) {
    LOCKED;
    const struct profile *profile = profile_of(pd->context);
    if (type != IBV_MW_TYPE_2 || !profile->claims_windows || profile->refuses_windows) FAIL(EOPNOTSUPP);
    struct window *window = make(sizeof *window);
    window->ibv = (struct ibv_mw) {pd->context, pd, enter(windows, window) << 8 | 0xff, 0, type};
    return &window->ibv;
}

static int dealloc_mw(struct ibv_mw *mw) {
    LOCKED;
    struct window *window = (struct window *) mw;
    windows[(mw->rkey >> 8) % TABLE] = NULL;
    if (window->pair) {
        window->pair->windows--;
        ((struct region *) window->bound.mr)->windows--;
    }
    return unmake(window);
}

enum ibv_fork_status ibv_is_fork_initialized(void) { return IBV_FORK_UNNEEDED; }
int ibv_fork_init(void) { LOCKED; fork_guards++; return 0; }
void ibv_free_device_list(struct ibv_device **list) { free(list); }
const char *ibv_get_device_name(struct ibv_device *device) { return device->name; }

struct ibv_device **ibv_get_device_list(int *count) {
    struct ibv_device **list = calloc(DEVICES + 1, sizeof *list);
    for (int i = 0; i < DEVICES; i++) list[i] = &adapters[i].device;
    return list;
}

struct ibv_context *ibv_open_device(struct ibv_device *device) {
    LOCKED;
    if (!strcmp(device->name, "locked")) FAIL(EACCES);
    struct context *context = make(sizeof *context);
    context->ibv = (struct ibv_context) {
        .device = device, .async_fd = eventfd(0, EFD_SEMAPHORE), .cmd_fd = enter(contexts, context) % TABLE,
        .ops = {.poll_cq = poll_cq, .req_notify_cq = req_notify_cq, .post_send = post_send, .post_recv = post_recv,
                .alloc_mw = alloc_mw, .dealloc_mw = dealloc_mw}};
    return &context->ibv;
}

int ibv_close_device(struct ibv_context *context) {
    LOCKED;
    contexts[context->cmd_fd] = NULL;
    close(context->async_fd);
    return unmake(context);
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attr) {
    const struct profile *profile = profile_of(context);
    *attr = (struct ibv_device_attr) {.max_qp_wr = profile->most_requests, .max_cqe = profile->most_completions,
        .max_qp_rd_atom = profile->most_reads, .max_qp_init_rd_atom = profile->most_reads, .phys_port_cnt = 1,
        .device_cap_flags = profile->claims_windows ? IBV_DEVICE_MEM_WINDOW_TYPE_2B : 0,
        .vendor_id = profile->ignores_window_bounds ? 0xffffff : 1};
    return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *attr) {
    *(struct ibv_port_attr *) attr = (struct ibv_port_attr) {
        .state = IBV_PORT_ACTIVE, .active_mtu = adapter_of(context)->mtu,
        .link_layer = profile_of(context)->is_roce ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND};
    return port == 1 ? 0 : EINVAL;
}

int ibv_get_async_event(struct ibv_context *ibv, struct ibv_async_event *event) {
    LOCKED;
    struct context *context = (struct context *) ibv;
    eventfd_t one;
    if (eventfd_read(ibv->async_fd, &one)) return -1;
    *event = context->events[context->first++ % MOST_EVENTS];
    return 0;
}

void ibv_ack_async_event(struct ibv_async_event *event) {}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
    struct ibv_pd *pd = make(sizeof *pd);
    pd->context = context;
    return pd;
}

int ibv_dealloc_pd(struct ibv_pd *pd) { return unmake(pd); }

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access) {
    LOCKED;
    if (most_locked >= 0 && bytes_locked + length > most_locked) FAIL(ENOMEM);
    struct region *region = make(sizeof *region);
    bytes_locked += length;
    registrations++;
    unsigned key = enter(regions, region);
    *region = (struct region) {{pd->context, pd, address, length, 0, key, key}, access};
    return &region->ibv;
}

int ibv_dereg_mr(struct ibv_mr *mr) {
    LOCKED;
    if (((struct region *) mr)->windows) return EBUSY;
    regions[mr->lkey % TABLE] = NULL;
    bytes_locked -= mr->length;
    return unmake(mr);
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
    struct ibv_comp_channel *channel = make(sizeof *channel);
    channel->fd = eventfd(0, EFD_SEMAPHORE);
    return channel;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel) { close(channel->fd); return unmake(channel); }

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int size, void *data, struct ibv_comp_channel *channel, int vector) {
    if (size > profile_of(context)->most_completions) FAIL(EINVAL);
    struct cq *cq = make(sizeof *cq);
    cq->ibv = (struct ibv_cq) {.context = context, .channel = channel, .cqe = size};
    return &cq->ibv;
}

int ibv_destroy_cq(struct ibv_cq *cq) {
    for (struct ibv_wc wc; poll_cq(cq, 1, &wc);) {}
    return unmake(cq);
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **data) {
    eventfd_t one;
    return eventfd_read(channel->fd, &one);
}

void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count) {}

static void empty(struct queue *queue) { while (queue->size) pop(queue); }

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *init) {
    LOCKED;
    const struct profile *profile = profile_of(pd->context);
    if (init->qp_type == IBV_QPT_UD && profile->lacks_datagrams) FAIL(EOPNOTSUPP);
    if (!profile->ignores_inline && init->cap.max_inline_data > profile->most_inline) FAIL(EINVAL);
    if (profile->ignores_inline && !profile->echoes_inline) init->cap.max_inline_data = 0;
    if (init->cap.max_send_wr > profile->most_requests || init->cap.max_recv_wr > profile->most_requests) FAIL(EINVAL);
    struct qp *qp = make(sizeof *qp);
    qp->ibv = (struct ibv_qp) {.context = pd->context, .pd = pd, .send_cq = init->send_cq, .recv_cq = init->recv_cq,
                               .qp_num = enter(pairs, qp), .qp_type = init->qp_type};
    qp->attr.cap = init->cap;
    qp->sends.depth = init->cap.max_send_wr;
    qp->receives.depth = init->cap.max_recv_wr;
    return &qp->ibv;
}

int ibv_modify_qp(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int mask) {
    LOCKED;
    struct qp *qp = (struct qp *) ibv;
    if (attr->qp_state == IBV_QPS_RESET) {
        empty(&qp->receives);
        return ibv->state = IBV_QPS_RESET;
    }
    if (attr->qp_state == IBV_QPS_ERR ? ibv->state == IBV_QPS_RESET : attr->qp_state != ibv->state + 1) return EINVAL;
    if (mask & IBV_QP_PATH_MTU && (int) attr->path_mtu > adapter_of(ibv->context)->mtu) return EINVAL;
    if (attr->max_rd_atomic > profile_of(ibv->context)->most_reads) return EINVAL;
    if (mask & IBV_QP_PATH_MTU) last_path_mtu = 128 << attr->path_mtu;
    ibv->state = attr->qp_state;
    if (ibv->state == IBV_QPS_ERR) {
        set_going(qp);
    } else {
        struct ibv_qp_cap cap = qp->attr.cap;
        qp->attr = *attr;
        qp->attr.cap = cap;
    }
    return 0;
}

static void drop_completions(struct completions *cq, unsigned pair) {
    for (struct completion **at = &cq->first, *entry; cq->size && (entry = *at);) {
        if (entry->wc.qp_num == pair) {
            *at = entry->next;
            cq->size--;
            free(entry);
        } else {
            cq->last = entry;
            at = &entry->next;
        }
    }
}

/* The kernel drops a destroyed pair's unread events. Here they become harmless ones. */
static void drop_events(struct ibv_qp *pair) {
    struct context *context = (struct context *) pair->context;
    for (unsigned i = context->first; i != context->end; i++) {
        struct ibv_async_event *event = &context->events[i % MOST_EVENTS];
        if (event->element.qp == pair) event->event_type = IBV_EVENT_SRQ_LIMIT_REACHED;
    }
}

int ibv_destroy_qp(struct ibv_qp *ibv) {
    LOCKED;
    struct qp *qp = (struct qp *) ibv;
    if (qp->windows) return EBUSY;
    pairs[ibv->qp_num % TABLE] = NULL;
    drop_events(ibv);
    if (!profile_of(ibv->context)->keeps_completions) drop_completions(&((struct cq *) ibv->recv_cq)->entries, ibv->qp_num);
    drop_completions(&qp->late, ibv->qp_num);
    empty(&qp->sends);
    empty(&qp->receives);
    return unmake(qp);
}

static int handles_made, lookups_waiting, lookups_time_out = 1;

/* On RoCE the kernel waits for an answer to ARP. Here the test says when the time is up. */
struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr) {
    LOCKED;
    if (profile_of(pd->context)->is_roce && !attr->is_global) FAIL(EINVAL);
    if (profile_of(pd->context)->is_roce && lid_in(attr) != adapters[0].lid && lid_in(attr) != adapters[1].lid) {
        lookups_waiting++;
        while (!lookups_time_out) pthread_cond_wait(&time_is_up, &lock);
        lookups_waiting--;
        FAIL(ETIMEDOUT);
    }
    handles_made++;
    struct handle *handle = make(sizeof *handle);
    handle->to = *attr;
    return &handle->ibv;
}

int ibv_destroy_ah(struct ibv_ah *ah) { return unmake(ah); }

/* The tests' controls. */

int double_objects(void) { return __atomic_load_n(&objects, __ATOMIC_SEQ_CST); }
int double_handles_made(void) { LOCKED; return handles_made; }
int double_registrations(void) { LOCKED; return registrations; }
int double_stalls(void) { LOCKED; return stalls; }
int double_last_path_mtu(void) { LOCKED; return last_path_mtu; }
int double_lookups_waiting(void) { LOCKED; return lookups_waiting; }
void double_time_lookups_out(int is_on) { LOCKED; lookups_time_out = is_on; pthread_cond_broadcast(&time_is_up); }
int double_secrets_seen(void) { LOCKED; return secrets_seen; }
long double_bytes_read(void) { LOCKED; return bytes_read; }
long double_bytes_unflushed(void) { LOCKED; return bytes_unflushed; }
long double_bytes_sent(void) { LOCKED; return bytes_sent; }
long double_bytes_locked(void) { LOCKED; return bytes_locked; }
void double_limit_locked(long bytes) { LOCKED; most_locked = bytes; }
void double_fail_binds(int count) { LOCKED; binds_to_fail = count; }
int double_fork_guards(void) { LOCKED; return fork_guards; }
void double_drop_datagrams(int mask) { LOCKED; datagrams_to_drop = mask; }
void double_drop_larger_than(int bytes) { LOCKED; largest_transfer = bytes; }
void double_cut_read(int nth) { LOCKED; reads_until_cut = nth; }
int double_reads_until_cut(void) { LOCKED; return reads_until_cut; }
void double_fail_datagrams(int count) { LOCKED; datagrams_to_fail = count; }

long double_bytes_open_to_peers(void) {
    LOCKED;
    long bytes = 0;
    for (int slot = 0; slot < TABLE; slot++) {
        int remote = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE;
        if (regions[slot] && regions[slot]->access & remote) bytes += regions[slot]->ibv.length;
        if (windows[slot]) bytes += windows[slot]->bound.length;
    }
    return bytes;
}

void double_silence(const char *name) {
    LOCKED;
    for (int i = 0; i < DEVICES; i++) adapters[i].is_silent = !strcmp(adapters[i].device.name, name);
    for (int slot = 0; slot < TABLE; slot++) {
        if (pairs[slot]) set_going(pairs[slot]);
    }
}

void double_raise(const char *name, int type) {
    LOCKED;
    struct ibv_async_event event = {{.port_num = 1}, type};
    for (int slot = 0; slot < TABLE; slot++) {
        if (contexts[slot] && !strcmp(contexts[slot]->ibv.device->name, name)) raise_event(&contexts[slot]->ibv, event);
    }
}
