package dev.weft.raweth.packet;

import static dev.weft.raweth.frame.Ethernet.*;
import static dev.weft.raweth.packet.BpfProgram.*;
import static dev.weft.raweth.packet.FlowKey.*;

import java.util.Optional;

/**
 * Compiles a {@link RuleTree} to classic BPF. The program first copies the frame's {@link FlowKey} to scratch memory,
 * because the kernel turns each read of the packet into a dozen instructions and a read of scratch memory into one.
 * The kernel has already moved any VLAN tag out of the frame, so the IP header always starts at byte 14.
 */
final class FilterCompiler {
    private static final int WHOLE_FRAME = Integer.MAX_VALUE;
    private static final int IP = HEADER_LENGTH;

    private final int[] usedBits = new int[WORDS];
    private boolean exact = true;
    private int tests;

    /**
     * A compiled filter.
     *
     * @param isExact false if it also passes some frames that match no rule
     */
    record Filter(BpfProgram program, boolean isExact) {}

    private FilterCompiler() {}

    /**
     * Returns a filter that makes only the first {@code depth} tests of each rule, or nothing if that is too long.
     *
     * @param ownFramesOnly whether to drop frames for another MAC address, or for a VLAN that the kernel does not have
     */
    static Optional<Filter> compile(RuleTree rules, int depth, boolean ownFramesOnly) {
        FilterCompiler compiler = new FilterCompiler();
        BpfProgram tests = compiler.tests(rules, depth);
        BpfProgram program = code();
        if (ownFramesOnly) {
            program.add(LOAD_WORD, PACKET_TYPE).when(EQUAL, Sockets.PACKET_OTHERHOST, code().add(RETURN, 0));
        }
        program.add(compiler.readKey()).add(tests).add(RETURN, 0);
        return program.size() <= MAX_INSTRUCTIONS ? Optional.of(new Filter(program, compiler.exact)) : Optional.empty();
    }

    /** Returns code that accepts the frame, or else runs off its end. */
    private BpfProgram tests(RuleTree node, int depth) {
        if (node.accepts() || (depth == 0 && !node.branches().isEmpty())) {
            exact &= node.accepts();
            return code().add(RETURN, WHOLE_FRAME);
        }
        BpfProgram code = code();
        for (RuleTree.Branch branch : node.branches()) {
            usedBits[branch.word] |= branch.mask;
            boolean loaded = false;
            for (int i = 0; i < branch.values.length && tests++ <= MAX_INSTRUCTIONS; i++) {
                if (!loaded) {
                    code.add(LOAD_MEMORY, branch.word);
                    if (branch.mask != -1) {
                        code.add(AND, branch.mask);
                    }
                }
                BpfProgram rest = tests(branch.children.get(i), depth - 1);
                code.when(EQUAL, branch.values[i], rest);
                loaded = rest.size() == 1;
            }
        }
        return code;
    }

    private BpfProgram readKey() {
        // The kernel refuses a program that could read a word before writing it.
        BpfProgram code = code().add(LOAD_CONSTANT, 0);
        for (int word = 0; word < WORDS; word++) {
            if (word == HEADERS || usedBits[word] != 0) {
                code.add(STORE, word);
            }
        }
        if (uses(HAS_TAG)) {
            code.add(LOAD_WORD, VLAN_TAG_PRESENT).unless(EQUAL, 0, flag(HAS_TAG));
            code.add(LOAD_WORD, VLAN_TAG).add(SHIFT_LEFT, 16).add(COPY_TO_X);
            code.add(LOAD_HALF, 12).add(OR | WITH_X).add(STORE, TAG_AND_TYPE);
        } else if (usedBits[TAG_AND_TYPE] != 0) {
            code.add(LOAD_HALF, 12).add(STORE, TAG_AND_TYPE);
        }
        code.add(copy(0, MACS, 3));
        if (uses(HAS_FIRST_WORD)) {
            code.add(LOAD_LENGTH).when(AT_LEAST, IP + 4, copy(IP, FIRST_WORD, 1).add(flag(HAS_FIRST_WORD)));
        }
        if (uses(HAS_IP)) {
            code.add(ifIp(TYPE_IPV4, 4, 20, readIpv4())).add(ifIp(TYPE_IPV6, 6, 40, readIpv6()));
        }
        return code;
    }

    private static BpfProgram ifIp(int type, int version, int length, BpfProgram body) {
        BpfProgram checkVersion = code().add(LOAD_BYTE, IP).add(SHIFT_RIGHT, 4).when(EQUAL, version, body);
        return code().add(LOAD_HALF, 12)
                .when(EQUAL, type, code().add(LOAD_LENGTH).when(AT_LEAST, IP + length, checkVersion));
    }

    private BpfProgram readIpv4() {
        BpfProgram fields = copy(IP + 12, SOURCE_IP, 1).add(copy(IP + 16, DESTINATION_IP, 1));
        fields.add(LOAD_BYTE, IP + 1).add(SHIFT_LEFT, 8).add(addProtocol(IP + 9, HAS_IPV4));
        fields.add(LOAD_HALF, IP + 6)
                .unless(ANY_BIT, 0x1FFF, code().add(LOAD_X_IPV4_LENGTH, IP).add(readPorts()));
        BpfProgram checkOptions = code().add(LOAD_X_IPV4_LENGTH, IP)
                .add(LOAD_LENGTH)
                .add(SUBTRACT, IP)
                .when(AT_LEAST | WITH_X, 0, fields);
        return code().add(LOAD_BYTE, IP).when(AT_LEAST, 0x45, checkOptions);
    }

    private BpfProgram readIpv6() {
        return copy(IP + 8, SOURCE_IP, 8)
                .add(copy(IP, FLOW_LABEL, 1))
                .add(LOAD_HALF, IP)
                .add(SHIFT_LEFT, 4)
                .add(AND, 0xFF00)
                .add(addProtocol(IP + 6, HAS_IPV6))
                .add(LOAD_X_CONSTANT, 40)
                .add(readPorts());
    }

    /** Completes the word of headers, from the type of service in the accumulator. */
    private static BpfProgram addProtocol(int offset, int family) {
        return code().add(COPY_TO_X)
                .add(LOAD_BYTE, offset)
                .add(OR | WITH_X)
                .add(LOAD_X_MEMORY, HEADERS)
                .add(OR | WITH_X)
                .add(OR, HAS_IP | family)
                .add(STORE, HEADERS);
    }

    /** Reads the ports that follow an IP header whose length is in X. */
    private BpfProgram readPorts() {
        return uses(HAS_PORTS) ? readPorts(PROTOCOL_UDP, 8).add(readPorts(PROTOCOL_TCP, 20)) : code();
    }

    private static BpfProgram readPorts(int protocol, int length) {
        BpfProgram read = code().add(LOAD_WORD_AFTER_X, IP).add(STORE, PORTS).add(flag(HAS_PORTS));
        BpfProgram checkLength = code().add(LOAD_LENGTH).add(SUBTRACT | WITH_X).when(AT_LEAST, IP + length, read);
        return code().add(LOAD_MEMORY, HEADERS).add(AND, 0xFF).when(EQUAL, protocol, checkLength);
    }

    private BpfProgram copy(int offset, int firstWord, int count) {
        BpfProgram code = code();
        for (int i = 0; i < count; i++) {
            if (usedBits[firstWord + i] != 0) {
                code.add(LOAD_WORD, offset + 4 * i).add(STORE, firstWord + i);
            }
        }
        return code;
    }

    private boolean uses(int flag) {
        return (usedBits[HEADERS] & flag) != 0;
    }

    private static BpfProgram flag(int flag) {
        return code().add(LOAD_MEMORY, HEADERS).add(OR, flag).add(STORE, HEADERS);
    }

    private static BpfProgram code() {
        return new BpfProgram();
    }
}
