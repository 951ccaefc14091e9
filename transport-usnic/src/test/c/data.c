/* Endpoints and completion queues. Now and then a send finds no room, and a packet arrives damaged. */
#include "provider.h"

#include <errno.h>
#include <sys/epoll.h>

enum { BUSY_EVERY = 97, DAMAGED_EVERY = 1009, RING = MAX_CREDITS + 1 };

/* The bytes that the real provider locks for each entry of a ring. */
enum { SEND_ENTRY = 16 + 992, RECEIVE_ENTRY = 16 + 64, COMPLETION_ENTRY = 16 };

struct operation {
    char *buffer;
    size_t size;
    struct fi_context *context;
    struct region *region;
    struct peer *peer;
    uint64_t fingerprint;
};

struct queue {
    struct fid_cq fid;
    struct domain *domain;
    struct endpoint *endpoint;
    size_t size, credits, locked;
    int is_for_sends, descriptor, armed, error;
    struct operation ring[RING];
    unsigned head, tail, attempts;
};

struct endpoint {
    struct fid_ep fid;
    struct domain *domain;
    struct vector *vector;
    struct queue *sends, *receives;
    size_t max_size, send_entries, receive_entries;
    int socket, enabled;
};

/* A ring has a power of two of entries, and keeps one empty. */
static size_t ring_entries(size_t credits, size_t fewest) {
    while (fewest <= credits) fewest *= 2;
    return fewest;
}

static size_t ring_bytes(const struct endpoint *endpoint) {
    return endpoint->send_entries * SEND_ENTRY + endpoint->receive_entries * RECEIVE_ENTRY;
}

static uint64_t fingerprint(const char *bytes, size_t size) {
    uint64_t sum = 0;
    for (size_t i = 0; i < size; i += 7) sum = sum * 31 + bytes[i];
    return sum;
}

static struct operation *begin(struct endpoint *endpoint, struct queue *queue, const void *buffer, size_t size,
                               struct region *region, struct fi_context *context) {
    const char *start = buffer;
    REQUIRE(endpoint->enabled, "an endpoint must be enabled");
    REQUIRE(size >= PREFIX && size <= endpoint->max_size, "a buffer holds the prefix and at most max_msg_size");
    REQUIRE(region && region->domain == endpoint->domain && start >= region->start &&
                start + size <= region->start + region->size,
            "a buffer must be registered");
    REQUIRE(queue->tail - queue->head < queue->credits, "a ring must not overflow");
    REQUIRE(queue->tail - queue->head < queue->size, "a completion queue must not overflow");
    REQUIRE(context, "an operation needs a context");
    for (unsigned i = queue->head; i != queue->tail; i++)
        REQUIRE(queue->ring[i % RING].context != context && queue->ring[i % RING].buffer != start,
                "a context or buffer is in use");
    struct operation *operation = &queue->ring[queue->tail++ % RING];
    *operation = (struct operation){(char *)start, size, context, region};
    region->operations++;
    memset(operation->buffer, 0xee, PREFIX);
    memset(context, 0xcc, sizeof *context);
    context->internal[0] = operation;
    return operation;
}

static void *finish(struct queue *queue) {
    struct operation *operation = &queue->ring[queue->head++ % RING];
    REQUIRE(operation->context->internal[0] == operation, "a context is the provider's until its completion");
    if (operation->peer) {
        REQUIRE(fingerprint(operation->buffer, operation->size) == operation->fingerprint,
                "a buffer must not change until its send completes");
        operation->peer->sends--;
    }
    operation->region->operations--;
    return operation->context;
}

static ssize_t post_send(struct fid_ep *ep, const void *buffer, size_t size, void *region, fi_addr_t to, void *context) {
    struct endpoint *endpoint = (struct endpoint *)ep;
    struct peer *peer = (struct peer *)to;
    REQUIRE(peer && to != FI_ADDR_NOTAVAIL && peer->vector == endpoint->vector, "a destination must be inserted");
    if (++endpoint->sends->attempts % BUSY_EVERY == 0) return -FI_EAGAIN;
    struct operation *operation = begin(endpoint, endpoint->sends, buffer, size, region, context);
    operation->peer = peer;
    operation->fingerprint = fingerprint(buffer, size);
    peer->sends++;
    sendto(endpoint->socket, operation->buffer + PREFIX, size - PREFIX, 0, (struct sockaddr *)&peer->address,
           sizeof peer->address);
    return 0;
}

static ssize_t post_receive(struct fid_ep *ep, void *buffer, size_t size, void *region, fi_addr_t from, void *context) {
    struct endpoint *endpoint = (struct endpoint *)ep;
    begin(endpoint, endpoint->receives, buffer, size, region, context);
    return 0;
}

static int watch(struct queue *queue, int operation, unsigned events) {
    return epoll_ctl(queue->descriptor, operation, queue->endpoint->socket, &(struct epoll_event){events});
}

/* Returns the size of the oldest operation if it is done, else -1, and notes its error. */
static ssize_t progress(struct queue *queue) {
    struct operation *operation = &queue->ring[queue->head % RING];
    if (queue->is_for_sends) {
        queue->error = atomic_exchange(&fake_send_error, 0);
        return operation->size;
    }
    size_t room = operation->size - PREFIX;
    ssize_t size = recv(queue->endpoint->socket, operation->buffer + PREFIX, room, MSG_TRUNC);
    if (size < 0) return -1;
    if (queue->armed) queue->armed = watch(queue, EPOLL_CTL_MOD, 0);
    queue->error = atomic_exchange(&fake_receive_error, 0);
    if ((size_t)size > room) queue->error = FI_ETRUNC;
    else if (!queue->error && ++queue->attempts % DAMAGED_EVERY == 0) queue->error = FI_ECRC;
    return size + PREFIX;
}

static ssize_t read_queue(struct fid_cq *cq, void *buffer, size_t count) {
    struct queue *queue = (struct queue *)cq;
    struct fi_cq_msg_entry *entries = buffer;
    size_t done = 0;
    while (done < count && !queue->error && queue->head != queue->tail) {
        ssize_t size = progress(queue);
        if (size < 0 || queue->error) break;
        entries[done++] = (struct fi_cq_msg_entry){finish(queue), queue->is_for_sends ? FI_SEND : FI_RECV, size};
    }
    return done ? (ssize_t)done : queue->error ? -FI_EAVAIL : -FI_EAGAIN;
}

static ssize_t read_error(struct fid_cq *cq, struct fi_cq_err_entry *entry, uint64_t flags) {
    struct queue *queue = (struct queue *)cq;
    if (!queue->error) return -FI_EAGAIN;
    REQUIRE(entry->err_data_size == 0, "an error entry must be zeroed");
    *entry = (struct fi_cq_err_entry){.op_context = finish(queue), .err = queue->error};
    queue->error = 0;
    return 1;
}

/* Like an interrupt, the descriptor fires only if this has asked for it since the last packet was read. */
int try_wait(struct fid_fabric *fabric, struct fid **fids, int count) {
    struct queue *queue = (struct queue *)fids[0];
    REQUIRE(count == 1 && queue->descriptor >= 0, "only a queue with FI_WAIT_FD can be waited for");
    queue->armed = watch(queue, EPOLL_CTL_MOD, EPOLLIN) == 0;
    char byte;
    return queue->error || recv(queue->endpoint->socket, &byte, 1, MSG_PEEK) >= 0 ? -FI_EAGAIN : 0;
}

static int control_queue(struct fid *fid, int command, void *argument) {
    struct queue *queue = (struct queue *)fid;
    if (command != FI_GETWAIT || queue->descriptor < 0) return -FI_EINVAL;
    if (!queue->endpoint) return -FI_EOPBADSTATE;
    *(int *)argument = queue->descriptor;
    return 0;
}

static int close_queue(struct fid *fid) {
    struct queue *queue = (struct queue *)fid;
    REQUIRE(!queue->endpoint, "a completion queue must outlive its endpoint");
    if (queue->descriptor >= 0) close(queue->descriptor);
    use_unlocked_list();
    unlock_memory(queue->locked);
    queue->domain->children--;
    return delete_object(queue, sizeof *queue);
}

int open_queue(struct fid_domain *domain, struct fi_cq_attr *attr, struct fid_cq **cq, void *context) {
    static struct fi_ops ops = {.size = sizeof ops, .close = close_queue, .control = control_queue};
    static struct fi_ops_cq queue_ops = {.size = sizeof queue_ops, .read = read_queue, .readerr = read_error};
    if (attr->size > MAX_CQ_ENTRIES || attr->format != FI_CQ_FORMAT_MSG) return -FI_EINVAL;
    if (attr->wait_obj != FI_WAIT_NONE && (attr->wait_obj != FI_WAIT_FD || fake_no_interrupts)) return -FI_EINVAL;
    struct queue *queue = new_object(sizeof *queue, FI_CLASS_CQ, &ops);
    queue->fid.ops = &queue_ops;
    queue->size = attr->size;
    queue->descriptor = attr->wait_obj == FI_WAIT_FD ? epoll_create1(EPOLL_CLOEXEC) : -1;
    queue->domain = (struct domain *)domain;
    queue->domain->children++;
    *cq = &queue->fid;
    return 0;
}

static int bind_endpoint(struct fid *fid, struct fid *other, uint64_t flags) {
    struct endpoint *endpoint = (struct endpoint *)fid;
    if (other->fclass == FI_CLASS_AV) {
        endpoint->vector = (struct vector *)other;
        endpoint->vector->endpoints++;
        return 0;
    }
    struct queue *queue = (struct queue *)other;
    if (queue->endpoint || (flags != FI_SEND && flags != FI_RECV)) return -FI_EINVAL;
    size_t bytes = ring_entries(queue->size, 64) * COMPLETION_ENTRY;
    if (lock_memory(bytes)) return -FI_ENOMEM;
    queue->locked = bytes;
    queue->credits = (flags == FI_SEND ? endpoint->send_entries : endpoint->receive_entries) - 1;
    queue->endpoint = endpoint;
    queue->is_for_sends = flags == FI_SEND;
    *(queue->is_for_sends ? &endpoint->sends : &endpoint->receives) = queue;
    return queue->descriptor < 0 ? 0 : watch(queue, EPOLL_CTL_ADD, 0);
}

static int control_endpoint(struct fid *fid, int command, void *argument) {
    struct endpoint *endpoint = (struct endpoint *)fid;
    if (command != FI_ENABLE) return -FI_ENOSYS;
    if (!endpoint->vector || !endpoint->sends || !endpoint->receives) return -FI_EOPBADSTATE;
    use_unlocked_list();
    struct domain *domain = endpoint->domain;
    REQUIRE(2 * (domain->enabled_endpoints + 1) <= domain->fabric->device->ui_cq_per_vf,
            "a domain must stay on one virtual function");
    if ((!domain->enabled_endpoints && !fake_functions) || lock_memory(ring_bytes(endpoint))) return -FI_ENOMEM;
    if (domain->enabled_endpoints++ == 0) fake_functions--;
    endpoint->enabled = 1;
    return 0;
}

static int get_name(fid_t fid, void *address, size_t *size) {
    socklen_t length = *size;
    *size = sizeof(struct sockaddr_in);
    return getsockname(((struct endpoint *)fid)->socket, address, &length) ? -errno : 0;
}

static void detach(struct queue *queue) {
    if (!queue) return;
    while (queue->head != queue->tail) finish(queue);
    queue->endpoint = NULL;
}

static int close_endpoint(struct fid *fid) {
    struct endpoint *endpoint = (struct endpoint *)fid;
    use_unlocked_list();
    if (endpoint->enabled) {
        unlock_memory(ring_bytes(endpoint));
        if (--endpoint->domain->enabled_endpoints == 0) fake_functions++;
    }
    detach(endpoint->sends);
    detach(endpoint->receives);
    if (endpoint->vector) endpoint->vector->endpoints--;
    close(endpoint->socket);
    endpoint->domain->children--;
    return delete_object(endpoint, sizeof *endpoint);
}

int open_endpoint(struct fid_domain *domain, struct fi_info *info, struct fid_ep **ep, void *context) {
    static struct fi_ops ops = {
        .size = sizeof ops, .close = close_endpoint, .bind = bind_endpoint, .control = control_endpoint};
    static struct fi_ops_cm name_ops = {.size = sizeof name_ops, .getname = get_name};
    static struct fi_ops_msg message_ops = {.size = sizeof message_ops, .recv = post_receive, .send = post_send};
    REQUIRE(((struct domain *)domain)->fabric->device->ui_link_up, "a device without a link has no endpoints");
    size_t sends = info->tx_attr->size * info->tx_attr->iov_limit;
    size_t receives = info->rx_attr->size * info->rx_attr->iov_limit;
    if (sends > MAX_CREDITS || receives > MAX_CREDITS) return -FI_EINVAL;
    int descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (bind(descriptor, info->src_addr, info->src_addrlen)) {
        int error = errno;
        close(descriptor);
        return -error;
    }
    setsockopt(descriptor, SOL_SOCKET, SO_RCVBUF, &(int){4 << 20}, sizeof(int));
    struct endpoint *endpoint = new_object(sizeof *endpoint, FI_CLASS_EP, &ops);
    endpoint->fid.cm = &name_ops;
    endpoint->fid.msg = &message_ops;
    endpoint->socket = descriptor;
    endpoint->send_entries = ring_entries(sends, 32);
    endpoint->receive_entries = ring_entries(receives, 32);
    endpoint->max_size = info->ep_attr->max_msg_size;
    endpoint->domain = (struct domain *)domain;
    endpoint->domain->children++;
    *ep = &endpoint->fid;
    return 0;
}
