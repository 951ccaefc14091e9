package dev.weft.spi;

/** Makes text from a peer safe for a terminal or a log. */
public final class PeerText {
    private PeerText() {}

    /** Returns {@code text} with control, formatting and line-breaking characters as hexadecimal escapes. Any thread. */
    public static String escape(String text) {
        StringBuilder safe = new StringBuilder(text.length());
        text.codePoints().forEach(point -> {
            switch (Character.getType(point)) {
                case Character.CONTROL,
                        Character.FORMAT,
                        Character.LINE_SEPARATOR,
                        Character.PARAGRAPH_SEPARATOR,
                        Character.SURROGATE -> safe.append(String.format(point < 0x100 ? "\\x%02x" : "\\x{%x}", point));
                default -> safe.appendCodePoint(point);
            }
        });
        return safe.toString();
    }
}
