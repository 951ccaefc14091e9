package dev.weft.it.fuzz;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Reads any bytes as a list of steps: an action's number, a length, and that many bytes. */
final class Script {
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

    @SuppressWarnings("ArrayRecordComponent") // Steps are never compared.
    record Step<A>(A action, byte[] bytes) {
        /** Returns the first byte, for an action that needs only a number. */
        int amount() {
            return number(0);
        }

        int number(int index) {
            return index < bytes.length ? Byte.toUnsignedInt(bytes[index]) : 0;
        }
    }

    /** Starts a script with the byte that chooses its set-up. */
    Script(int setUp) {
        bytes.write(setUp);
    }

    static int setUpOf(byte[] input) {
        return input.length == 0 ? 0 : Byte.toUnsignedInt(input[0]);
    }

    static <A> List<Step<A>> stepsOf(byte[] input, A[] actions) {
        List<Step<A>> steps = new ArrayList<>();
        for (int at = 1; at + 2 <= input.length; ) {
            int end = Math.min(input.length, at + 2 + Byte.toUnsignedInt(input[at + 1]));
            steps.add(new Step<>(
                    actions[Byte.toUnsignedInt(input[at]) % actions.length], Arrays.copyOfRange(input, at + 2, end)));
            at = end;
        }
        return steps;
    }

    @SuppressWarnings("EnumOrdinal") // The position is the action's number; new actions go last.
    Script then(Enum<?> action, int... values) {
        bytes.write(action.ordinal());
        bytes.write(values.length);
        Arrays.stream(values).forEach(bytes::write);
        return this;
    }

    byte[] toBytes() {
        return bytes.toByteArray();
    }
}
