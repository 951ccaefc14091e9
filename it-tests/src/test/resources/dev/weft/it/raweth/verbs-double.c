/*
 * Stands in for libibverbs and an adapter with raw-packet queue pairs. It reads requests and flow rules through the
 * library's own headers, refuses malformed ones, and carries the frames on a packet socket. Device NAME_DEV sends on
 * the network device DEV, as the thread that makes the queue pair sees it. Each object is for one thread at a time.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#undef ibv_query_port
#undef ibv_reg_mr

enum { MAX_DEPTH = 4096, MAX_FLOWS = 5000, REFUSED = -1 };

struct domain { struct ibv_pd pd; struct ibv_mr *only_region; };
struct receive { uint64_t id; struct ibv_sge sge; };
struct flow { struct ibv_flow flow; struct pair *pair; int index; _Alignas(8) uint8_t rule[]; };

struct queue {
    struct ibv_cq cq;
    struct pair *receives_for;
    struct { uint64_t id; unsigned frees; } sent[MAX_DEPTH];
    struct pair *sends_for;
    unsigned head, tail;
};

struct pair {
    struct ibv_qp qp;
    struct ibv_qp_cap cap;
    int socket, flow_count;
    unsigned head, tail, outstanding, unsignalled;
    struct receive receives[MAX_DEPTH];
    struct flow *flows[MAX_FLOWS];
};

static struct ibv_device devices[] = {
    {.name = "double_a0"}, {.name = "double_b0"}, {.name = "double_a1"}, {.name = "double_b1"}, {.name = "mlx4_0"}};

static void *refuse(int error) {
    errno = error;
    return NULL;
}

static int masked_equal(const void *actual, const void *value, const void *mask, size_t size) {
    const uint8_t *a = actual, *v = value, *m = mask;
    for (size_t i = 0; i < size; i++)
        if ((a[i] & m[i]) != v[i]) return 0;
    return 1;
}

#define MATCHES(spec, actual) masked_equal(&(actual), &(spec).val, &(spec).mask, sizeof(spec).val)
#define LAYER(spec, layer) (header->hdr.size == sizeof(spec) && MATCHES(spec, (spec).val) ? (layer) : REFUSED)

/* Returns 2, 3 or 4, unless the size is wrong or a value has bits outside its mask. */
static int layer_of(const struct ibv_flow_spec *header) {
    switch (header->hdr.type) {
    case IBV_FLOW_SPEC_ETH: return LAYER(header->eth, 2);
    case IBV_FLOW_SPEC_IPV4: return LAYER(header->ipv4, 3);
    case IBV_FLOW_SPEC_IPV4_EXT: return LAYER(header->ipv4_ext, 3);
    case IBV_FLOW_SPEC_IPV6: return LAYER(header->ipv6, 3);
    case IBV_FLOW_SPEC_TCP:
    case IBV_FLOW_SPEC_UDP: return LAYER(header->tcp_udp, 4);
    default: return REFUSED;
    }
}

struct headers {
    int tagged, ip_version, protocol;
    struct ibv_flow_eth_filter eth;
    struct ibv_flow_ipv4_ext_filter ipv4;
    struct ibv_flow_ipv6_filter ipv6;
    struct ibv_flow_tcp_udp_filter ports;
};

/* The buffer behind the frame is at least 128 bytes long. */
static void parse(const uint8_t *frame, struct headers *out) {
    memset(out, 0, sizeof *out);
    memcpy(&out->eth, frame, ETH_HLEN);
    const uint8_t *ip = frame + ETH_HLEN, *ports = NULL;
    if ((out->tagged = out->eth.ether_type == htons(ETH_P_8021Q))) {
        memcpy(&out->eth.vlan_tag, ip, 2);
        memcpy(&out->eth.ether_type, ip + 2, 2);
        ip += 4;
    }
    if (out->eth.ether_type == htons(ETH_P_IP) && ip[0] >> 4 == 4) {
        out->ip_version = 4;
        memcpy(&out->ipv4, ip + 12, 8);
        out->ipv4.tos = ip[1];
        out->protocol = out->ipv4.proto = ip[9];
        ports = ip + (ip[0] & 15) * 4;
    } else if (out->eth.ether_type == htons(ETH_P_IPV6) && ip[0] >> 4 == 6) {
        out->ip_version = 6;
        memcpy(&out->ipv6, ip + 8, 32);
        out->ipv6.flow_label = htonl((ip[1] & 15) << 16 | ip[2] << 8 | ip[3]);
        out->ipv6.traffic_class = ip[0] << 4 | ip[1] >> 4;
        out->protocol = out->ipv6.next_hdr = ip[6];
        ports = ip + 40;
    }
    if (ports) {
        memcpy(&out->ports.src_port, ports, 2);
        memcpy(&out->ports.dst_port, ports + 2, 2);
    }
}

static int spec_matches(const struct ibv_flow_spec *spec, const struct headers *frame) {
    switch (spec->hdr.type) {
    case IBV_FLOW_SPEC_ETH: return (frame->tagged || !spec->eth.mask.vlan_tag) && MATCHES(spec->eth, frame->eth);
    case IBV_FLOW_SPEC_IPV4: return frame->ip_version == 4 && MATCHES(spec->ipv4, frame->ipv4);
    case IBV_FLOW_SPEC_IPV4_EXT: return frame->ip_version == 4 && MATCHES(spec->ipv4_ext, frame->ipv4);
    case IBV_FLOW_SPEC_IPV6: return frame->ip_version == 6 && MATCHES(spec->ipv6, frame->ipv6);
    case IBV_FLOW_SPEC_TCP: return frame->protocol == IPPROTO_TCP && MATCHES(spec->tcp_udp, frame->ports);
    default: return frame->protocol == IPPROTO_UDP && MATCHES(spec->tcp_udp, frame->ports);
    }
}

static int is_steered(const struct pair *pair, const uint8_t *frame) {
    struct headers headers;
    parse(frame, &headers);
    for (int i = 0; i < pair->flow_count; i++) {
        const struct ibv_flow_attr *rule = (const void *)pair->flows[i]->rule;
        const struct ibv_flow_spec *spec = (const void *)(rule + 1);
        int left = rule->num_of_specs;
        for (; left > 0 && spec_matches(spec, &headers); left--)
            spec = (const void *)((const char *)spec + spec->hdr.size);
        if (left == 0) return 1;
    }
    return 0;
}

static struct ibv_flow *create_flow(struct ibv_qp *qp, struct ibv_flow_attr *rule) {
    struct pair *pair = (struct pair *)qp;
    size_t size = sizeof *rule;
    for (int i = 0; i < rule->num_of_specs; i++) {
        const struct ibv_flow_spec *spec = (const void *)((char *)rule + size);
        if (layer_of(spec) != i + 2) return refuse(EINVAL);
        size += spec->hdr.size;
    }
    if (rule->size != size || rule->port != 1 || rule->comp_mask || rule->flags || rule->priority ||
        rule->type != (rule->num_of_specs ? IBV_FLOW_ATTR_NORMAL : IBV_FLOW_ATTR_SNIFFER))
        return refuse(EINVAL);
    if (pair->flow_count == MAX_FLOWS) return refuse(ENOMEM);
    struct flow *flow = calloc(1, sizeof *flow + size);
    memcpy(flow->rule, rule, size);
    flow->flow.context = qp->context;
    flow->pair = pair;
    pair->flows[flow->index = pair->flow_count++] = flow;
    return &flow->flow;
}

static int destroy_flow(struct ibv_flow *handle) {
    struct flow *flow = (struct flow *)handle, *last = flow->pair->flows[--flow->pair->flow_count];
    flow->pair->flows[last->index = flow->index] = last;
    free(flow);
    return 0;
}

static int is_registered(const struct ibv_qp *qp, const struct ibv_sge *sge, int count) {
    const struct ibv_mr *mr = ((struct domain *)qp->pd)->only_region;
    return count == 1 && mr && sge->lkey == mr->lkey && sge->addr >= (uintptr_t)mr->addr &&
           sge->addr + sge->length <= (uintptr_t)mr->addr + mr->length;
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad) {
    struct pair *pair = (struct pair *)qp;
    struct queue *queue = (struct queue *)qp->send_cq;
    for (; (*bad = wr); wr = wr->next) {
        if (qp->state != IBV_QPS_RTS || wr->opcode != IBV_WR_SEND || !is_registered(qp, wr->sg_list, wr->num_sge))
            return EINVAL;
        if (pair->outstanding == pair->cap.max_send_wr) return ENOMEM;
        /* As on a wire, the sender does not learn of a frame that is lost. */
        send(pair->socket, (void *)(uintptr_t)wr->sg_list->addr, wr->sg_list->length, 0);
        pair->outstanding++;
        pair->unsignalled++;
        if (wr->send_flags & IBV_SEND_SIGNALED) {
            queue->sent[queue->tail % MAX_DEPTH].id = wr->wr_id;
            queue->sent[queue->tail++ % MAX_DEPTH].frees = pair->unsignalled;
            pair->unsignalled = 0;
        }
    }
    return 0;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad) {
    struct pair *pair = (struct pair *)qp;
    for (; (*bad = wr); wr = wr->next) {
        if (qp->state == IBV_QPS_RESET || !is_registered(qp, wr->sg_list, wr->num_sge) || wr->sg_list->length < 128)
            return EINVAL;
        if (pair->tail - pair->head == pair->cap.max_recv_wr) return ENOMEM;
        pair->receives[pair->tail++ % MAX_DEPTH] = (struct receive){wr->wr_id, *wr->sg_list};
    }
    return 0;
}

/* Reads one frame and puts back the tag that the kernel took out. Returns the whole length, or -1. */
static ssize_t read_frame(int socket, uint8_t *frame, size_t room) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct tpacket_auxdata))];
    struct iovec part = {frame, room};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    ssize_t length = recvmsg(socket, &message, MSG_DONTWAIT | MSG_TRUNC);
    if (length < 0) return -1;
    const struct tpacket_auxdata *extra = (const void *)CMSG_DATA((struct cmsghdr *)control);
    if (!(extra->tp_status & TP_STATUS_VLAN_VALID)) return length;
    if ((size_t)length + 4 <= room) {
        uint16_t tag[] = {htons(extra->tp_vlan_tpid), htons(extra->tp_vlan_tci)};
        memmove(frame + 16, frame + 12, length - 12);
        memcpy(frame + 12, tag, sizeof tag);
    }
    return length + 4;
}

static int poll_cq(struct ibv_cq *cq, int most, struct ibv_wc *wc) {
    struct queue *queue = (struct queue *)cq;
    struct pair *pair = queue->receives_for;
    int count = 0;
    for (; count < most && queue->head != queue->tail; queue->head++) {
        wc[count++] = (struct ibv_wc){.wr_id = queue->sent[queue->head % MAX_DEPTH].id, .opcode = IBV_WC_SEND};
        queue->sends_for->outstanding -= queue->sent[queue->head % MAX_DEPTH].frees;
    }
    while (count < most && pair && pair->head != pair->tail) {
        struct receive *receive = &pair->receives[pair->head % MAX_DEPTH];
        uint8_t *frame = (void *)(uintptr_t)receive->sge.addr;
        ssize_t length = read_frame(pair->socket, frame, receive->sge.length);
        if (length < 0) break;
        if (!is_steered(pair, frame)) continue;
        wc[count++] = (struct ibv_wc){.wr_id = receive->id, .opcode = IBV_WC_RECV, .byte_len = length,
                                      .status = length > receive->sge.length ? IBV_WC_LOC_LEN_ERR : IBV_WC_SUCCESS};
        pair->head++;
    }
    return count;
}

/* The channel is an epoll instance, which stays silent unless it has been armed. */
static int req_notify_cq(struct ibv_cq *cq, int solicited_only) {
    struct pair *pair = ((struct queue *)cq)->receives_for;
    struct epoll_event event = {.events = EPOLLIN | EPOLLONESHOT, .data.ptr = cq};
    return solicited_only || !pair || epoll_ctl(cq->channel->fd, EPOLL_CTL_MOD, pair->socket, &event) ? EINVAL : 0;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **context) {
    struct epoll_event event;
    if (epoll_wait(channel->fd, &event, 1, 0) != 1) return errno = EAGAIN, -1;
    *cq = event.data.ptr;
    *context = NULL;
    return 0;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *init) {
    if (init->qp_type != IBV_QPT_RAW_PACKET || init->cap.max_send_wr > MAX_DEPTH || init->cap.max_recv_wr > MAX_DEPTH ||
        init->cap.max_send_wr > (unsigned)init->send_cq->cqe || init->cap.max_recv_wr > (unsigned)init->recv_cq->cqe)
        return refuse(EINVAL);
    struct sockaddr_ll address = {.sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL),
                                  .sll_ifindex = if_nametoindex(strchr(pd->context->device->name, '_') + 1)};
    if (!address.sll_ifindex) return refuse(ENODEV);
    int fd = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0), on = 1, bytes = 4 << 20;
    if (fd < 0) return NULL;
    if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &bytes, sizeof bytes))
        setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &bytes, sizeof bytes);
    if (setsockopt(fd, SOL_PACKET, PACKET_AUXDATA, &on, sizeof on) ||
        setsockopt(fd, SOL_PACKET, PACKET_IGNORE_OUTGOING, &on, sizeof on) ||
        bind(fd, (struct sockaddr *)&address, sizeof address) ||
        epoll_ctl(init->recv_cq->channel->fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.data.ptr = init->recv_cq}))
        abort();
    struct pair *pair = calloc(1, sizeof *pair);
    pair->qp = (struct ibv_qp){.context = pd->context, .pd = pd, .send_cq = init->send_cq, .recv_cq = init->recv_cq};
    pair->cap = init->cap;
    pair->socket = fd;
    ((struct queue *)init->recv_cq)->receives_for = ((struct queue *)init->send_cq)->sends_for = pair;
    return &pair->qp;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask) {
    int is_init = attr->qp_state == IBV_QPS_INIT;
    if (attr->qp_state != qp->state + 1 || mask != (IBV_QP_STATE | (is_init ? IBV_QP_PORT : 0)) ||
        (is_init && attr->port_num != 1))
        return EINVAL;
    qp->state = attr->qp_state;
    return 0;
}

int ibv_destroy_qp(struct ibv_qp *qp) {
    struct pair *pair = (struct pair *)qp;
    if (pair->flow_count) return EBUSY;
    ((struct queue *)qp->recv_cq)->receives_for = ((struct queue *)qp->send_cq)->sends_for = NULL;
    close(pair->socket);
    free(pair);
    return 0;
}

struct ibv_device **ibv_get_device_list(int *count) {
    size_t size = sizeof devices / sizeof *devices;
    struct ibv_device **list = calloc(size + 1, sizeof *list);
    for (size_t i = 0; i < size; i++) list[i] = &devices[i];
    if (count) *count = size;
    return list;
}

struct ibv_context *ibv_open_device(struct ibv_device *device) {
    struct verbs_context *extended = calloc(1, sizeof *extended);
    extended->sz = sizeof *extended;
    extended->ibv_create_flow = create_flow;
    extended->ibv_destroy_flow = destroy_flow;
    extended->context = (struct ibv_context){
        .device = device, .abi_compat = __VERBS_ABI_IS_EXTENDED, .async_fd = eventfd(0, EFD_CLOEXEC),
        .ops = {.poll_cq = poll_cq, .req_notify_cq = req_notify_cq, .post_send = post_send, .post_recv = post_recv}};
    return &extended->context;
}

int ibv_close_device(struct ibv_context *context) {
    close(context->async_fd);
    free(verbs_get_ctx(context));
    return 0;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attr) {
    *attr = (struct ibv_device_attr){.phys_port_cnt = 1, .max_qp_wr = MAX_DEPTH, .max_cqe = MAX_DEPTH};
    if (strcmp(context->device->name, "mlx4_0")) attr->device_cap_flags = IBV_DEVICE_MANAGED_FLOW_STEERING;
    return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *compat) {
    struct ibv_port_attr *attr = (struct ibv_port_attr *)compat;
    attr->state = IBV_PORT_ACTIVE;
    attr->link_layer = IBV_LINK_LAYER_ETHERNET;
    return port == 1 ? 0 : EINVAL;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
    struct domain *domain = calloc(1, sizeof *domain);
    domain->pd.context = context;
    return &domain->pd;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access) {
    struct domain *domain = (struct domain *)pd;
    if (domain->only_region || access != IBV_ACCESS_LOCAL_WRITE) return refuse(EINVAL);
    domain->only_region = malloc(sizeof(struct ibv_mr));
    *domain->only_region = (struct ibv_mr){.context = pd->context, .pd = pd, .addr = address, .length = length, .lkey = 77};
    return domain->only_region;
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
    struct ibv_comp_channel *channel = malloc(sizeof *channel);
    *channel = (struct ibv_comp_channel){.context = context, .fd = epoll_create1(EPOLL_CLOEXEC)};
    return channel;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int size, void *user, struct ibv_comp_channel *channel, int vector) {
    struct queue *queue = calloc(1, sizeof *queue);
    queue->cq = (struct ibv_cq){.context = context, .channel = channel, .cqe = size};
    return &queue->cq;
}

int ibv_fork_init(void) { return 0; }
void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count) {}
void ibv_free_device_list(struct ibv_device **list) { free(list); }
const char *ibv_get_device_name(struct ibv_device *device) { return device->name; }
int ibv_dereg_mr(struct ibv_mr *mr) { return ((struct domain *)mr->pd)->only_region = NULL, free(mr), 0; }
int ibv_dealloc_pd(struct ibv_pd *pd) { return ((struct domain *)pd)->only_region ? EBUSY : (free(pd), 0); }
int ibv_destroy_comp_channel(struct ibv_comp_channel *channel) { return close(channel->fd), free(channel), 0; }
int ibv_destroy_cq(struct ibv_cq *cq) { return free(cq), 0; }
