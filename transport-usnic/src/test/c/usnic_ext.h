/* The usnic provider's extensions, for libfabric builds that do not install rdma/fi_ext_usnic.h. */
#pragma once
#include <rdma/fabric.h>
#include <rdma/fi_domain.h>

#if __has_include(<rdma/fi_ext_usnic.h>)
#include <rdma/fi_ext_usnic.h>
#else

struct __attribute__((packed)) fi_usnic_cap {
    const char *uc_capability;
    int uc_present;
};

struct __attribute__((packed)) fi_usnic_info_v2 {
    uint32_t ui_link_speed, ui_netmask_be;
    char ui_ifname[16];
    unsigned ui_num_vf, ui_qp_per_vf, ui_cq_per_vf;
    char ui_devname[16];
    uint8_t ui_mac_addr[6], padding_after_mac[2];
    uint32_t ui_ipaddr_be, ui_prefixlen, ui_mtu;
    uint8_t ui_link_up, padding_after_link[3];
    uint32_t ui_vendor_id, ui_vendor_part_id, ui_device_id;
    char ui_firmware[64];
    unsigned ui_intr_per_vf, ui_max_cq, ui_max_qp, ui_max_cqe, ui_max_send_credits, ui_max_recv_credits;
    const char *ui_nicname, *ui_pid;
    struct fi_usnic_cap **ui_caps;
};

struct __attribute__((packed)) fi_usnic_info {
    uint32_t ui_version, padding;
    union {
        struct fi_usnic_info_v2 v2;
    } ui;
};

struct fi_usnic_ops_fabric {
    size_t size;
    int (*getinfo)(uint32_t version, struct fid_fabric *fabric, struct fi_usnic_info *info);
};

struct fi_usnic_ops_av {
    size_t size;
    int (*get_distance)(struct fid_av *av, void *address, int *metric);
};

#endif
