/* Address vectors, and the event queues on which asynchronous ones report. */
#include "provider.h"

#include <time.h>

/* The real provider's thread goes on using a vector for a moment after it has reported. */
enum { BUSY_AFTER_REPORT_MILLIS = 10 };

/* It serves one look-up at a time, and makes progress as it is read. */
struct events {
    struct fid_eq fid;
    struct vector *vector;
    struct sockaddr_in wanted;
    fi_addr_t *handle;
    int error_was_read;
    long reported_at;
};

/* The kernel's ARP table, for 127.0.0.0/16. */
static atomic_char neighbours[1 << 16];

static atomic_char *neighbour(const struct sockaddr_in *in) { return &neighbours[ntohl(in->sin_addr.s_addr) & 0xffff]; }

static long millis(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static fi_addr_t add_peer(struct vector *vector, const struct sockaddr_in *in) {
    struct peer *peer = malloc(sizeof *peer);
    *peer = (struct peer){.address = *in, .vector = vector, .next = vector->peers};
    vector->peers = peer;
    fake_open_objects++;
    return (fi_addr_t)peer;
}

static void require_no_lookup(const struct vector *vector) {
    REQUIRE(!vector->events || !vector->events->handle, "a vector has no lock against the look-up that is under way");
}

static int insert(struct fid_av *av, const void *address, size_t count, fi_addr_t *handle, uint64_t flags, void *c) {
    struct vector *vector = (struct vector *)av;
    const struct sockaddr_in *in = address;
    REQUIRE(count == 1 && in->sin_family == AF_INET, "an address must be one sockaddr_in");
    require_no_lookup(vector);
    use_unlocked_list();
    if (!vector->is_asynchronous) {
        REQUIRE(ANSWERS(in) && *neighbour(in), "a synchronous insertion spins for 10 s unless ARP has an answer");
        *handle = add_peer(vector, in);
        return 1;
    }
    if (!vector->events) return -FI_ENOEQ;
    vector->events->wanted = *in;
    vector->events->handle = handle;
    vector->events->error_was_read = 0;
    return 0;
}

static ssize_t read_event(struct fid_eq *eq, uint32_t *type, void *buffer, size_t size, uint64_t flags) {
    struct events *events = (struct events *)eq;
    int answers = ANSWERS(&events->wanted);
    if (!events->handle || fake_arp_pending || (!answers && fake_silence_pending)) return -FI_EAGAIN;
    if (!answers && !events->error_was_read) return -FI_EAVAIL;
    if (size < sizeof(struct fi_eq_entry)) return -FI_ETOOSMALL;
    if (answers) *neighbour(&events->wanted) = 1;
    *events->handle = answers ? add_peer(events->vector, &events->wanted) : FI_ADDR_NOTAVAIL;
    events->handle = NULL;
    events->reported_at = millis();
    *type = FI_AV_COMPLETE;
    *(struct fi_eq_entry *)buffer = (struct fi_eq_entry){.fid = &events->vector->fid.fid, .data = answers};
    return sizeof(struct fi_eq_entry);
}

static ssize_t read_event_error(struct fid_eq *eq, struct fi_eq_err_entry *entry, uint64_t flags) {
    struct events *events = (struct events *)eq;
    if (!events->handle || ANSWERS(&events->wanted) || events->error_was_read) return -FI_EAGAIN;
    REQUIRE(entry->err_data_size == 0, "an error entry must be zeroed");
    events->error_was_read = 1;
    *entry = (struct fi_eq_err_entry){.fid = &events->vector->fid.fid, .err = FI_EHOSTUNREACH};
    return sizeof *entry;
}

static int close_events(struct fid *fid) {
    REQUIRE(!((struct events *)fid)->vector, "an event queue must outlive its vector");
    return delete_object(fid, sizeof(struct events));
}

int open_events(struct fid_fabric *fabric, struct fi_eq_attr *attr, struct fid_eq **eq, void *context) {
    static struct fi_ops ops = {.size = sizeof ops, .close = close_events};
    static struct fi_ops_eq event_ops = {.size = sizeof event_ops, .read = read_event, .readerr = read_event_error};
    REQUIRE(attr->size != 1, "a failed look-up needs room for an error and a completion");
    struct events *events = new_object(sizeof *events, FI_CLASS_EQ, &ops);
    events->fid.ops = &event_ops;
    *eq = &events->fid;
    return 0;
}

static int bind_vector(struct fid *fid, struct fid *other, uint64_t flags) {
    struct vector *vector = (struct vector *)fid;
    if (other->fclass != FI_CLASS_EQ || vector->events) return -FI_EINVAL;
    vector->events = (struct events *)other;
    vector->events->vector = vector;
    return 0;
}

static int remove_peer(struct fid_av *av, fi_addr_t *handle, size_t count, uint64_t flags) {
    struct vector *vector = (struct vector *)av;
    require_no_lookup(vector);
    struct peer **link = &vector->peers;
    while (*link && *link != (struct peer *)*handle) link = &(*link)->next;
    struct peer *peer = *link;
    REQUIRE(peer, "only an inserted address can be removed");
    REQUIRE(peer->sends == 0, "an address must outlive the sends to it");
    *link = peer->next;
    return delete_object(peer, sizeof *peer);
}

static int close_vector(struct fid *fid) {
    struct vector *vector = (struct vector *)fid;
    REQUIRE(vector->endpoints == 0, "an address vector must outlive its endpoints");
    require_no_lookup(vector);
    if (vector->events) {
        REQUIRE(millis() - vector->events->reported_at >= BUSY_AFTER_REPORT_MILLIS, "a vector must outlive its report");
        vector->events->vector = NULL;
    }
    while (vector->peers) remove_peer(&vector->fid, &(fi_addr_t){(fi_addr_t)vector->peers}, 1, 0);
    vector->domain->children--;
    return delete_object(vector, sizeof *vector);
}

int open_vector(struct fid_domain *domain, struct fi_av_attr *attr, struct fid_av **av, void *context) {
    static struct fi_ops ops = {
        .size = sizeof ops, .close = close_vector, .bind = bind_vector, .ops_open = open_extension};
    static struct fi_ops_av vector_ops = {.size = sizeof vector_ops, .insert = insert, .remove = remove_peer};
    if (attr->type == FI_AV_TABLE || attr->name) return -FI_ENOSYS;
    if (attr->flags & ~FI_EVENT) return -FI_EINVAL;
    struct vector *vector = new_object(sizeof *vector, FI_CLASS_AV, &ops);
    vector->fid.ops = &vector_ops;
    vector->is_asynchronous = attr->flags == FI_EVENT;
    vector->domain = (struct domain *)domain;
    vector->domain->children++;
    *av = &vector->fid;
    return 0;
}
