package dev.weft.cli;

import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigValueFactory;
import java.math.BigDecimal;
import java.time.Duration;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads the values of options. */
public final class Converters {
    private Converters() {}

    /** Reads a message size as settings spell it, such as {@code 64}, {@code 4k} or {@code 1MiB}. */
    public static final class Size implements ITypeConverter<Integer> {
        private static final int MAX = 1 << 30;

        @Override
        public Integer convert(String text) {
            try {
                long bytes = ConfigValueFactory.fromAnyRef(text).atKey("size").getBytes("size");
                if (bytes < 0 || bytes > MAX) {
                    throw notASize(text);
                }
                return (int) bytes;
            } catch (ConfigException e) {
                throw notASize(text);
            }
        }

        private static TypeConversionException notASize(String text) {
            return new TypeConversionException("'" + text + "' is not a size from 0 to 1GiB, such as 64, 4k or 1MiB");
        }
    }

    /** Reads a number of seconds, such as {@code 5} or {@code 0.2}. */
    public static final class Seconds implements ITypeConverter<Duration> {
        private static final long MAX = Duration.ofDays(365).toSeconds();

        @Override
        public Duration convert(String text) {
            try {
                double seconds = new BigDecimal(text).doubleValue();
                if (seconds < 0 || seconds > MAX) {
                    throw notSeconds(text);
                }
                return Duration.ofNanos(Math.round(seconds * 1e9));
            } catch (NumberFormatException e) {
                throw notSeconds(text);
            }
        }

        private static TypeConversionException notSeconds(String text) {
            return new TypeConversionException(
                    "'" + text + "' is not a number of seconds from 0 to " + MAX + ", such as 5 or 0.2");
        }
    }
}
