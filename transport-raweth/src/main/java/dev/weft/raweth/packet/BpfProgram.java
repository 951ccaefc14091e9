package dev.weft.raweth.packet;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** Assembles a classic BPF program. The numbers are those of {@code linux/filter.h}. */
final class BpfProgram {
    static final int MAX_INSTRUCTIONS = 4096;

    static final int LOAD_WORD = 0x20;
    static final int LOAD_HALF = 0x28;
    static final int LOAD_BYTE = 0x30;
    static final int LOAD_WORD_AFTER_X = 0x40;
    static final int LOAD_CONSTANT = 0x00;
    static final int LOAD_MEMORY = 0x60;
    static final int LOAD_LENGTH = 0x80;
    static final int LOAD_X_CONSTANT = 0x01;
    static final int LOAD_X_MEMORY = 0x61;
    static final int LOAD_X_IPV4_LENGTH = 0xB1;
    static final int STORE = 0x02;
    static final int SUBTRACT = 0x14;
    static final int OR = 0x44;
    static final int AND = 0x54;
    static final int SHIFT_LEFT = 0x64;
    static final int SHIFT_RIGHT = 0x74;
    static final int JUMP = 0x05;
    static final int EQUAL = 0x15;
    static final int AT_LEAST = 0x35;
    static final int ANY_BIT = 0x45;
    static final int RETURN = 0x06;
    static final int COPY_TO_X = 0x07;

    /** Makes an operation or a comparison use the X register instead of its constant. */
    static final int WITH_X = 0x08;

    static final int PACKET_TYPE = -0x1000 + 4;
    static final int VLAN_TAG = -0x1000 + 44;
    static final int VLAN_TAG_PRESENT = -0x1000 + 48;

    private static final int INSTRUCTION_SIZE = 8;
    private static final int LONGEST_BRANCH = 255;

    private final List<Instruction> instructions = new ArrayList<>();

    private record Instruction(int code, int ifTrue, int ifFalse, int constant) {}

    int size() {
        return instructions.size();
    }

    BpfProgram add(int code, int constant) {
        instructions.add(new Instruction(code, 0, 0, constant));
        return this;
    }

    BpfProgram add(int code) {
        return add(code, 0);
    }

    BpfProgram add(BpfProgram more) {
        instructions.addAll(more.instructions);
        return this;
    }

    /** Runs {@code body} only if the accumulator passes the comparison. */
    BpfProgram when(int comparison, int constant, BpfProgram body) {
        return branch(comparison, constant, true, body);
    }

    /** Runs {@code body} only if the accumulator fails the comparison. */
    BpfProgram unless(int comparison, int constant, BpfProgram body) {
        return branch(comparison, constant, false, body);
    }

    private BpfProgram branch(int comparison, int constant, boolean enterIf, BpfProgram body) {
        boolean near = body.size() <= LONGEST_BRANCH;
        int enter = near ? 0 : 1;
        int skip = near ? body.size() : 0;
        instructions.add(new Instruction(comparison, enterIf ? enter : skip, enterIf ? skip : enter, constant));
        if (!near) {
            add(JUMP, body.size());
        }
        return add(body);
    }

    /** Returns an array of {@code struct sock_filter}. */
    byte[] toBytes() {
        ByteBuffer bytes = ByteBuffer.allocate(size() * INSTRUCTION_SIZE).order(ByteOrder.nativeOrder());
        for (Instruction instruction : instructions) {
            bytes.putShort((short) instruction.code)
                    .put((byte) instruction.ifTrue)
                    .put((byte) instruction.ifFalse)
                    .putInt(instruction.constant);
        }
        return bytes.array();
    }
}
