/* Devices, fabrics, domains and registration. */
#include "provider.h"

#include <limits.h>
#include <linux/capability.h>
#include <malloc.h>
#include <rdma/providers/fi_prov.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

atomic_int fake_open_objects, fake_no_interrupts, fake_arp_pending, fake_silence_pending, fake_functions = 58;
atomic_long fake_memlock = LONG_MAX, fake_locked;
atomic_int fake_receive_error, fake_send_error;

#define IP(a, b, c, d) ((uint32_t)(a) | (b) << 8 | (c) << 16 | (uint32_t)(d) << 24)

/* Only usnic_0 can carry packets. They are out of order, and two share a subnet, on purpose. */
static struct fi_usnic_info_v2 DEVICES[] = {
    {.ui_devname = "usnic_10", .ui_ifname = "enp130s0f1", .ui_mac_addr = {0x58, 0xac, 0x78, 0xff, 0xe0, 0x0b},
     .ui_mtu = 1500, .ui_link_speed = 2500, .ui_vendor_id = 0x1137, .ui_vendor_part_id = 0xcf, .ui_device_id = 0x4f,
     .ui_firmware = "2.1(1a)", .ui_pid = "UCSC-PCIE-X", .ui_max_cqe = 0xffffffff},
    {.ui_devname = "usnic_0", .ui_ifname = "lo", .ui_mac_addr = {0x00, 0x25, 0xb5, 0xab, 0x0c, 0xef},
     .ui_ipaddr_be = IP(127, 0, 0, 1), .ui_netmask_be = IP(255, 0, 0, 0), .ui_prefixlen = 8, .ui_mtu = 9000,
     .ui_link_up = 1, .ui_link_speed = 40000, .ui_vendor_id = 0x1137, .ui_vendor_part_id = 0xcf, .ui_device_id = 0x12c,
     .ui_firmware = "4.1(1d)", .ui_pid = "UCSB-MLOM-40G-03", .ui_nicname = "VIC 1340", .ui_num_vf = 58,
     .ui_cq_per_vf = 6, .ui_qp_per_vf = 5, .ui_intr_per_vf = 7, .ui_max_cq = 348, .ui_max_qp = 290,
     .ui_max_cqe = MAX_CQ_ENTRIES, .ui_max_send_credits = 64, .ui_max_recv_credits = 65},
    {.ui_devname = "usnic_2", .ui_ifname = "eth2", .ui_ipaddr_be = IP(127, 0, 0, 2), .ui_netmask_be = IP(255, 0, 0, 0),
     .ui_prefixlen = 8, .ui_mtu = 1500, .ui_firmware = "4.1(1d)", .ui_pid = "UCSC-PCIE-Y", .ui_nicname = ""},
};
static const struct fi_usnic_cap CAPABILITIES[] = {
    {"USD_CAP_CQ_SHARING", 1}, {"USD_CAP_MAP_PER_RES", 1}, {"USD_CAP_PIO", 0},  {"USD_CAP_CQ_INTR", 1},
    {"USD_CAP_GRP_INTR", 1},   {"USD_CAP_NEW", 0},         {"USD_CAP_WITH_A_VERY_LONG_NAME", 1},
};
#define COUNT(array) (sizeof(array) / sizeof *(array))

/* malloc maps a block this large by itself, so that a test can see whether the caller freed it. */
enum { TRACEABLE = 64 << 20 };

long fake_mapped_bytes(void) { return mallinfo2().hblkhd; }

static long whole_pages(size_t bytes) { return (bytes + 4095) & -4096L; }

int lock_memory(size_t bytes) {
    if ((fake_locked += whole_pages(bytes)) <= fake_memlock) return 0;
    unlock_memory(bytes);
    return -FI_ENOMEM;
}

void unlock_memory(size_t bytes) { fake_locked -= whole_pages(bytes); }

static void read_memlock_limit(void) {
    struct rlimit limit;
    struct __user_cap_data_struct held[2] = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    syscall(SYS_capget, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3}, held);
    if (limit.rlim_cur != RLIM_INFINITY && !(held[0].effective & 1 << CAP_IPC_LOCK)) fake_memlock = limit.rlim_cur;
}

void use_unlocked_list(void) {
    static atomic_int inside;
    REQUIRE(inside++ == 0, "two threads must not open, close or resolve at once");
    usleep(200);
    inside--;
}

static int describe(uint32_t version, struct fid_fabric *fid, struct fi_usnic_info *info) {
    if (version != 2) return -FI_EINVAL;
    struct fi_usnic_cap **caps = malloc(TRACEABLE);
    for (size_t i = 0; i < COUNT(CAPABILITIES); i++) {
        caps[i] = malloc(TRACEABLE);
        *caps[i] = CAPABILITIES[i];
    }
    caps[COUNT(CAPABILITIES)] = NULL;
    info->ui_version = 2;
    info->ui.v2 = *((struct fabric *)fid)->device;
    info->ui.v2.ui_caps = caps;
    return 0;
}

static int distance(struct fid_av *av, void *address, int *metric) {
    use_unlocked_list();
    *metric = HAS_ROUTE((struct sockaddr_in *)address) ? 0 : -1;
    return 0;
}

int open_extension(struct fid *fid, const char *name, uint64_t flags, void **ops, void *context) {
    static struct fi_usnic_ops_fabric fabric_ops = {sizeof fabric_ops, describe};
    static struct fi_usnic_ops_av vector_ops = {sizeof vector_ops, distance};
    int is_fabric = fid->fclass == FI_CLASS_FABRIC;
    if (strcmp(name, is_fabric ? "fabric_ops 1" : "av_ops 1")) return -FI_EINVAL;
    *ops = is_fabric ? (void *)&fabric_ops : &vector_ops;
    return 0;
}

static int close_region(struct fid *fid) {
    struct region *region = (struct region *)fid;
    REQUIRE(region->operations == 0, "a registration must outlive the operations on it");
    REQUIRE(msync((void *)((uintptr_t)region->start & -getpagesize()), region->size, MS_ASYNC) == 0,
            "memory must outlive its registration");
    unlock_memory(region->size);
    region->domain->children--;
    return delete_object(region, sizeof *region);
}

static int register_region(struct fid *domain, const void *start, size_t size, uint64_t access, uint64_t offset,
                           uint64_t key, uint64_t flags, struct fid_mr **mr, void *context) {
    static struct fi_ops ops = {.size = sizeof ops, .close = close_region};
    REQUIRE(access == (FI_SEND | FI_RECV) && !offset && !flags, "memory is registered to send and receive");
    if (lock_memory(size)) return -FI_ENOMEM;
    struct region *region = new_object(sizeof *region, FI_CLASS_MR, &ops);
    region->fid.mem_desc = region;
    region->start = start;
    region->size = size;
    region->domain = (struct domain *)domain;
    region->domain->children++;
    *mr = &region->fid;
    return 0;
}

static int close_domain(struct fid *fid) {
    struct domain *domain = (struct domain *)fid;
    REQUIRE(domain->children == 0, "a domain must outlive its objects");
    use_unlocked_list();
    domain->fabric->domains--;
    return delete_object(domain, sizeof *domain);
}

static int open_domain(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **result, void *context) {
    static struct fi_ops ops = {.size = sizeof ops, .close = close_domain};
    static struct fi_ops_domain domain_ops = {
        .size = sizeof domain_ops, .av_open = open_vector, .cq_open = open_queue, .endpoint = open_endpoint};
    static struct fi_ops_mr region_ops = {.size = sizeof region_ops, .reg = register_region};
    if (strcmp(info->domain_attr->name, ((struct fabric *)fabric)->device->ui_devname)) return -FI_ENODATA;
    struct domain *domain = new_object(sizeof *domain, FI_CLASS_DOMAIN, &ops);
    use_unlocked_list();
    domain->fid.ops = &domain_ops;
    domain->fid.mr = &region_ops;
    domain->fabric = (struct fabric *)fabric;
    domain->fabric->domains++;
    *result = &domain->fid;
    return 0;
}

static int close_fabric(struct fid *fid) {
    REQUIRE(((struct fabric *)fid)->domains == 0, "a fabric must outlive its domains");
    return delete_object(fid, sizeof(struct fabric));
}

/* As with the real provider, a fabric is named after its subnet and a domain after its device. */
static char *subnet_of(const struct fi_usnic_info_v2 *device, char *name) {
    struct in_addr subnet = {device->ui_ipaddr_be & device->ui_netmask_be};
    inet_ntop(AF_INET, &subnet, name, INET_ADDRSTRLEN);
    sprintf(name + strlen(name), "/%u", device->ui_prefixlen);
    return name;
}

static int open_fabric(struct fi_fabric_attr *attr, struct fid_fabric **result, void *context) {
    static struct fi_ops ops = {.size = sizeof ops, .close = close_fabric, .ops_open = open_extension};
    static struct fi_ops_fabric fabric_ops = {
        .size = sizeof fabric_ops, .domain = open_domain, .eq_open = open_events, .trywait = try_wait};
    char name[32];
    for (size_t i = 0; i < COUNT(DEVICES); i++) {
        if (strcmp(attr->name, subnet_of(&DEVICES[i], name)) == 0 || strcmp(attr->name, DEVICES[i].ui_devname) == 0) {
            struct fabric *fabric = new_object(sizeof *fabric, FI_CLASS_FABRIC, &ops);
            fabric->fid.ops = &fabric_ops;
            fabric->device = &DEVICES[i];
            *result = &fabric->fid;
            return 0;
        }
    }
    return -FI_ENODEV;
}

/* Roomy enough for any release's structures, so that one build serves them all. */
static void *structure(void) { return calloc(1, 1024); }

static struct fi_info *offer(const struct fi_usnic_info_v2 *device) {
    char name[32];
    struct fi_info *info = structure();
    *info = (struct fi_info){
        .caps = FI_MSG | FI_SEND | FI_RECV, .mode = FI_MSG_PREFIX | FI_CONTEXT, .addr_format = FI_SOCKADDR_IN,
        .src_addrlen = sizeof(struct sockaddr_in), .src_addr = structure(), .tx_attr = structure(),
        .rx_attr = structure(), .ep_attr = structure(), .domain_attr = structure(), .fabric_attr = structure()};
    *(struct sockaddr_in *)info->src_addr = (struct sockaddr_in){AF_INET, 0, {device->ui_ipaddr_be}};
    info->tx_attr->size = info->rx_attr->size = MAX_CREDITS / IOV_LIMIT;
    info->tx_attr->iov_limit = info->rx_attr->iov_limit = IOV_LIMIT;
    *info->ep_attr = (struct fi_ep_attr){.type = FI_EP_DGRAM, .protocol = FI_PROTO_UDP, .msg_prefix_size = PREFIX,
                                         .max_msg_size = device->ui_mtu - IP_AND_UDP + PREFIX};
    *info->domain_attr = (struct fi_domain_attr){
        .name = strdup(device->ui_devname), .av_type = FI_AV_MAP, .mr_mode = FI_MR_LOCAL | FI_MR_ALLOCATED};
    info->fabric_attr->name = strdup(subnet_of(device, name));
    return info;
}

static int includes(uint64_t bits, uint64_t wanted) { return (bits & wanted) == wanted; }

static int get_info(uint32_t version, const char *node, const char *service, uint64_t flags,
                    const struct fi_info *hints, struct fi_info **list) {
    const char *devices = getenv("FAKE_USNIC_DEVICES");
    if ((devices && strcmp(devices, "0") == 0) || !hints || hints->ep_attr->type != FI_EP_DGRAM ||
        !includes(hints->mode, FI_MSG_PREFIX | FI_CONTEXT) ||
        !includes(hints->domain_attr->mr_mode, FI_MR_LOCAL | FI_MR_ALLOCATED))
        return -FI_ENODATA;
    for (size_t i = 0; i < COUNT(DEVICES); i++) {
        *list = offer(&DEVICES[i]);
        list = &(*list)->next;
    }
    return 0;
}

static void on_signal(int number) { _exit(100); }

struct fi_provider *fi_prov_ini(void) {
    /* A version above the real provider's lets this one replace it where it is built in. */
    static struct fi_provider provider = {.version = FI_VERSION(999, 0), .fi_version = FI_VERSION(1, 17),
                                          .name = "usnic", .getinfo = get_info, .fabric = open_fabric};
    read_memlock_limit();
    const char *name = getenv("FAKE_USNIC_NAME");
    if (name) snprintf(DEVICES[1].ui_devname, sizeof DEVICES[1].ui_devname, "%s", name);
    const char *address = getenv("FAKE_USNIC_ADDRESS");
    if (address) DEVICES[1].ui_ipaddr_be = inet_addr(address);
    if (getenv("FAKE_USNIC_SIGNALS")) {
        signal(SIGSEGV, on_signal);
        signal(SIGTERM, on_signal);
    }
    return &provider;
}
