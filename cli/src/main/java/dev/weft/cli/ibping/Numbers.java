package dev.weft.cli.ibping;

import java.math.BigInteger;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads unsigned numbers as the stock tool does: decimal, {@code 0x} hexadecimal, or octal after a 0. */
final class Numbers implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
        return (int) parse(text, Integer.SIZE - 1);
    }

    /** Also takes the colons with which sysfs writes a GUID. */
    static long guid(String text) {
        boolean grouped = text.matches("\\p{XDigit}{4}(:\\p{XDigit}{4}){3}");
        return parse(grouped ? "0x" + text.replace(":", "") : text, Long.SIZE);
    }

    static long parse(String text, int bits) {
        BigInteger value;
        if (text.matches("0[xX]\\p{XDigit}{1,32}")) {
            value = new BigInteger(text.substring(2), 16);
        } else if (text.matches("0[0-7]{0,32}|[1-9][0-9]{0,32}")) {
            value = new BigInteger(text, text.startsWith("0") ? 8 : 10);
        } else {
            throw new TypeConversionException("'" + text + "' is not a number such as 12 or 0xc");
        }
        if (value.bitLength() > bits) {
            throw new TypeConversionException("'" + text + "' is too large");
        }
        return value.longValue();
    }
}
