package dev.weft.it.abi;

import static org.junit.jupiter.api.Assertions.assertTrue;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaField;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.weft.verbs.AsyncEvent;
import dev.weft.verbs.CompletionStatus;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds every offset, size and constant of the native bindings to the installed headers, for both processors. */
@ParameterizedClass
@ValueSource(strings = {"gcc", "aarch64-linux-gnu-gcc"})
class NativeLayoutTest {
    private static final String ALL = "[A-Z0-9_]+";
    private static final String IN_C = "dev.weft.verbs.InC";

    private final String compiler;

    NativeLayoutTest(String compiler) {
        this.compiler = compiler;
    }

    @Test
    void verbs() throws Exception {
        StaticAssertions c = new StaticAssertions("dlfcn.h fcntl.h infiniband/verbs.h");
        for (JavaClass holder : new ClassFileImporter().importPackages("dev.weft.verbs")) {
            for (JavaField field : holder.getFields()) {
                if (field.isAnnotatedWith(IN_C)) {
                    c.equal(
                            (String)
                                    field.getAnnotationOfType(IN_C).get("value").orElseThrow(),
                            field.reflect());
                }
            }
        }
        for (Field field : StaticAssertions.constantsOf("dev.weft.verbs.Abi")) {
            assertTrue(field.getAnnotations().length > 0, field + " does not say what it is in C");
        }
        for (CompletionStatus status : CompletionStatus.values()) {
            c.holds("IBV_WC_" + status.name() + " == "
                    + List.of(CompletionStatus.values()).indexOf(status));
        }
        for (AsyncEvent.Type type : AsyncEvent.Type.values()) {
            if (type != AsyncEvent.Type.UNKNOWN) {
                c.holds("IBV_EVENT_" + type.name() + " == "
                        + List.of(AsyncEvent.Type.values()).indexOf(type));
            }
        }
        for (int mtu = 256; mtu <= 4096; mtu *= 2) {
            c.holds("128 << IBV_MTU_" + mtu + " == " + mtu);
        }
        c.holds("sizeof(pthread_mutex_t) == 40 || sizeof(pthread_mutex_t) == 48")
                .holds("AT(ibv_context, abi_compat) == AT(ibv_context, mutex) + sizeof(pthread_mutex_t)")
                .holds("SIZE(ibv_context) == AT(ibv_context, abi_compat) + 8")
                .fit("dev.weft.verbs.Struct", "ibv_device_attr ibv_port_attr ibv_qp_attr ibv_qp_init_attr")
                .fit("dev.weft.verbs.Struct", "ibv_ah_attr ibv_async_event")
                .compileWith(compiler);
    }

    @Test
    void umad() throws Exception {
        new StaticAssertions("errno.h infiniband/sa.h infiniband/umad.h infiniband/umad_sa.h infiniband/umad_types.h")
                .named("dev.weft.verbs.umad.UmadAbi", ALL)
                .compileWith(compiler);
    }

    @Test
    void libfabric() throws Exception {
        new StaticAssertions("rdma/fabric.h provider.h linux/capability.h signal.h")
                .named(
                        "dev.weft.usnic.fabric.Abi",
                        ALL,
                        name -> name.startsWith("V2__")
                                ? "AT(fi_usnic_info, ui.v2.ui_"
                                        + name.substring(4).toLowerCase(Locale.ROOT) + ")"
                                : StaticAssertions.inC(name))
                .fit("dev.weft.usnic.fabric.Structs", "fi_av_attr fi_cq_attr fi_cq_err_entry fi_usnic_info sigaction")
                .fit("dev.weft.usnic.fabric.Structs", "fi_eq_attr fi_eq_entry fi_eq_err_entry")
                .holds("AT(sigaction, sa_handler) == 0")
                .compileWith(compiler);
    }

    @Test
    void theCLibrary() throws Exception {
        new StaticAssertions("errno.h fcntl.h poll.h sys/epoll.h sys/eventfd.h sys/mman.h sys/resource.h unistd.h")
                .named("dev.weft.linux.Libc", ALL)
                .named("dev.weft.linux.Errno", ALL)
                .named("dev.weft.linux.DescriptorWatcher", "EPOLL.*")
                .holds("EPOLLIN == POLLIN && AT(epoll_event, events) == 0 && SIZE(epoll_event) <= 16")
                .holds("EPOLL_CLOEXEC == O_CLOEXEC && EFD_CLOEXEC == O_CLOEXEC && EFD_NONBLOCK == O_NONBLOCK")
                .holds("AT(rlimit, rlim_cur) == 0 && SIZE(rlimit) == 16 && (long) RLIM_INFINITY < 0")
                .named("dev.weft.shm.Segment", "(SEEK|FALLOC)_.*")
                .named("dev.weft.linux.SharedMemory", ALL)
                .named("dev.weft.shm.MemoryFile", "SEEK_.*")
                .named("dev.weft.shm.Locks", "F_.*")
                .holds("AT(flock, l_pid) == 24")
                .holds("AT(flock, l_type) == 0 && AT(flock, l_start) == 8 && AT(flock, l_len) == 16")
                .holds("SIZE(flock) == 32 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__")
                .compileWith(compiler);
    }

    @Test
    void packetSockets() throws Exception {
        new StaticAssertions("errno.h fcntl.h sys/socket.h linux/filter.h linux/if_ether.h linux/if_packet.h")
                .named("dev.weft.raweth.packet.Sockets", ALL)
                .holds("SOCK_CLOEXEC == O_CLOEXEC && AT(tpacket2_hdr, tp_status) == 0")
                .listed("dev.weft.raweth.packet.Ring", """
                        LENGTH = AT(tpacket2_hdr, tp_len)
                        CAPTURED_LENGTH = AT(tpacket2_hdr, tp_snaplen)
                        MAC_OFFSET = AT(tpacket2_hdr, tp_mac)
                        VLAN_TAG = AT(tpacket2_hdr, tp_vlan_tci)
                        VLAN_TYPE = AT(tpacket2_hdr, tp_vlan_tpid)
                        HEADER_SIZE = TPACKET2_HDRLEN - SIZE(sockaddr_ll)
                        """)
                .listed(
                        "dev.weft.raweth.packet.PacketSocket",
                        "RECEIVE_HEADROOM = TPACKET_ALIGN(TPACKET2_HDRLEN + 16) - ETH_HLEN")
                .holds("AT(sock_filter, jt) == 2 && AT(sock_filter, jf) == 3 && AT(sock_filter, k) == 4")
                .listed("dev.weft.raweth.packet.BpfProgram", """
                        MAX_INSTRUCTIONS = BPF_MAXINSNS
                        INSTRUCTION_SIZE = SIZE(sock_filter)
                        LOAD_WORD = BPF_LD | BPF_W | BPF_ABS
                        LOAD_HALF = BPF_LD | BPF_H | BPF_ABS
                        LOAD_BYTE = BPF_LD | BPF_B | BPF_ABS
                        LOAD_WORD_AFTER_X = BPF_LD | BPF_W | BPF_IND
                        LOAD_CONSTANT = BPF_LD | BPF_IMM
                        LOAD_MEMORY = BPF_LD | BPF_MEM
                        LOAD_LENGTH = BPF_LD | BPF_LEN
                        LOAD_X_CONSTANT = BPF_LDX | BPF_IMM
                        LOAD_X_MEMORY = BPF_LDX | BPF_MEM
                        LOAD_X_IPV4_LENGTH = BPF_LDX | BPF_B | BPF_MSH
                        STORE = BPF_ST
                        SUBTRACT = BPF_ALU | BPF_SUB
                        OR = BPF_ALU | BPF_OR
                        AND = BPF_ALU | BPF_AND
                        SHIFT_LEFT = BPF_ALU | BPF_LSH
                        SHIFT_RIGHT = BPF_ALU | BPF_RSH
                        JUMP = BPF_JMP | BPF_JA
                        EQUAL = BPF_JMP | BPF_JEQ
                        AT_LEAST = BPF_JMP | BPF_JGE
                        ANY_BIT = BPF_JMP | BPF_JSET
                        RETURN = BPF_RET | BPF_K
                        COPY_TO_X = BPF_MISC | BPF_TAX
                        WITH_X = BPF_X
                        PACKET_TYPE = SKF_AD_OFF + SKF_AD_PKTTYPE
                        VLAN_TAG = SKF_AD_OFF + SKF_AD_VLAN_TAG
                        VLAN_TAG_PRESENT = SKF_AD_OFF + SKF_AD_VLAN_TAG_PRESENT
                        """)
                .compileWith(compiler);
    }

    @Test
    void netlink() throws Exception {
        new StaticAssertions("sys/socket.h linux/rtnetlink.h")
                .named("dev.weft.usnic.transport.KernelRoutes", "(?!ROOM).*")
                .compileWith(compiler);
    }

    @Test
    void flowRules() throws Exception {
        new StaticAssertions("infiniband/verbs.h")
                .named("dev.weft.raweth.verbs.FlowAbi", ALL)
                .holds("AT_IN_BOTH(ibv_flow_ipv4_filter, ibv_flow_ipv4_ext_filter, src_ip) != -1")
                .holds("AT_IN_BOTH(ibv_flow_ipv4_filter, ibv_flow_ipv4_ext_filter, dst_ip) != -1")
                .holds("AT(ibv_flow_spec, hdr.type) == 0 && AT(ibv_flow_spec, hdr.size) == 4")
                .compileWith(compiler);
    }
}
