/*
 * Frames on the same TPACKET_V2 rings as Weft's, with the same sizes and batches, no filter and no reliability.
 *
 *   raweth-floor echo|count DEVICE PEER_MAC FRAME_BYTES
 *   raweth-floor ping|flood DEVICE PEER_MAC FRAME_BYTES SECONDS
 *
 * "ping" prints the median round trip in nanoseconds, and "count" the frames a second, once they stop coming.
 * "echo-plain" and "ping-plain" send by a second socket that has no ring, as Weft does with a lone frame.
 */
#include <arpa/inet.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <netinet/ether.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>

enum {
    TYPE = 0x88B7, BLOCK = 128 << 10, SLOT = 1600, PER_BLOCK = BLOCK / SLOT, RX_BLOCKS = 32, TX_BLOCKS = 8,
    BURST = 128, MOST_SAMPLES = 1 << 23, QUIET_NANOS = 150000000
};

static int fd, plain_fd = -1, length, rx_head, tx_head;
static char *rings, frame[SLOT];

static void check(int failed, const char *what) {
    if (failed) perror(what), exit(1);
}

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

static struct tpacket2_hdr *slot(int first_block, int index) {
    return (void *)(rings + (first_block + index / PER_BLOCK) * BLOCK + index % PER_BLOCK * SLOT);
}

static void flush(void) { check(send(fd, NULL, 0, MSG_DONTWAIT) < 0, "send"); }

static void queue(void) {
    struct tpacket2_hdr *header = slot(RX_BLOCKS, tx_head);
    while (__atomic_load_n(&header->tp_status, __ATOMIC_ACQUIRE) != TP_STATUS_AVAILABLE) flush();
    memcpy((char *)header + TPACKET_ALIGN(sizeof *header), frame, length);
    header->tp_len = length;
    __atomic_store_n(&header->tp_status, TP_STATUS_SEND_REQUEST, __ATOMIC_RELEASE);
    tx_head = (tx_head + 1) % (TX_BLOCKS * PER_BLOCK);
}

static void send_one(void) {
    if (plain_fd < 0) queue(), flush();
    else check(send(plain_fd, frame, length, MSG_DONTWAIT) < 0, "send");
}

static int receive(void) {
    struct tpacket2_hdr *header = slot(0, rx_head);
    if (!(__atomic_load_n(&header->tp_status, __ATOMIC_ACQUIRE) & TP_STATUS_USER)) return 0;
    memcpy(frame + ETH_HLEN, (char *)header + header->tp_mac + ETH_HLEN, length - ETH_HLEN);
    __atomic_store_n(&header->tp_status, TP_STATUS_KERNEL, __ATOMIC_RELEASE);
    rx_head = (rx_head + 1) % (RX_BLOCKS * PER_BLOCK);
    return 1;
}

static void open_rings(const char *device, int plain) {
    int version = TPACKET_V2;
    struct tpacket_req rx = {BLOCK, RX_BLOCKS, SLOT, RX_BLOCKS * PER_BLOCK}, tx = {BLOCK, TX_BLOCKS, SLOT, TX_BLOCKS * PER_BLOCK};
    struct sockaddr_ll address = {.sll_family = AF_PACKET, .sll_protocol = htons(TYPE), .sll_ifindex = if_nametoindex(device)};
    check((fd = socket(AF_PACKET, SOCK_RAW, 0)) < 0, "socket");
    check(setsockopt(fd, SOL_PACKET, PACKET_VERSION, &version, sizeof version), "PACKET_VERSION");
    check(setsockopt(fd, SOL_PACKET, PACKET_RX_RING, &rx, sizeof rx), "PACKET_RX_RING");
    check(setsockopt(fd, SOL_PACKET, PACKET_TX_RING, &tx, sizeof tx), "PACKET_TX_RING");
    check(!address.sll_ifindex || bind(fd, (struct sockaddr *)&address, sizeof address), device);
    rings = mmap(NULL, (RX_BLOCKS + TX_BLOCKS) * BLOCK, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    check(rings == MAP_FAILED, "mmap");
    if (plain) {
        address.sll_protocol = 0;
        check((plain_fd = socket(AF_PACKET, SOCK_RAW, 0)) < 0, "socket");
        check(bind(plain_fd, (struct sockaddr *)&address, sizeof address), device);
    }
}

static int ascending(const void *left, const void *right) { return *(const int *)left - *(const int *)right; }

static void ping(long nanos) {
    static int samples[MOST_SAMPLES];
    int count = 0;
    for (long start = now(), before = start, after; before - start < nanos * 5 / 4 && count < MOST_SAMPLES; before = after) {
        send_one();
        while (!receive()) continue;
        after = now();
        if (after - start > nanos / 4) samples[count++] = after - before;
    }
    qsort(samples, count, sizeof *samples, ascending);
    printf("%d\n", samples[count / 2]);
}

static void count(void) {
    while (!receive()) continue;
    long start = now(), end = start, frames = 0;
    for (long time = start; time - end < QUIET_NANOS; time = now()) {
        for (; receive(); end = time) frames++;
    }
    printf("%f\n", frames * 1e9 / (end - start));
}

int main(int argc, char **argv) {
    check(argc < 5 || !ether_aton(argv[3]), "usage");
    length = atoi(argv[4]);
    long nanos = argc > 5 ? atof(argv[5]) * 1e9 : 0;
    struct ether_header header = {.ether_shost = {2}, .ether_type = htons(TYPE)};
    memcpy(header.ether_dhost, ether_aton(argv[3]), ETH_ALEN);
    memcpy(frame, &header, sizeof header);
    open_rings(argv[2], strstr(argv[1], "-plain") != NULL);
    if (!strncmp(argv[1], "ping", 4)) {
        ping(nanos);
    } else if (!strcmp(argv[1], "flood")) {
        for (long start = now(); now() - start < nanos; flush())
            for (int i = 0; i < BURST; i++) queue();
    } else {
        puts("ready");
        fflush(stdout);
        if (!strcmp(argv[1], "count")) return count(), 0;
        for (;;)
            if (receive()) send_one();
    }
    return 0;
}
