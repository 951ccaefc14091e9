package dev.weft.verbs;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ContextExtensionsTest {
    private static final int TABLE = 80;

    private final Struct memory = new Struct(Struct.ROOM);

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "x86-64, 328, -1, 80, 1234",
        "AArch64, 336, -1, 80, 1234",
        "a shorter table on x86-64, 328, -1, 72, 0",
        "a shorter table on AArch64, 336, -1, 72, 0",
        "no table, 328, 0, 80, 0"
    })
    void findsAFunctionWhateverTheSizeOfTheContext(
            String name, int contextSize, long abiCompat, int tableSize, long expected) {
        memory.bytes
                .putLong(0, 1234)
                .putLong(TABLE - Abi.BEFORE_CONTEXT_SZ, tableSize + contextSize)
                .putLong(TABLE + contextSize - Long.BYTES, abiCompat);

        assertEquals(expected, ContextExtensions.slot(memory.address + TABLE, TABLE));
    }
}
