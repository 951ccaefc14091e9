package dev.weft;

/** What a peer may do with a {@link Region}. */
public enum Access {
    /** It may {@code get}. */
    READ,
    /** It may {@code put}. */
    WRITE,
    /** It may do both, and also {@code fetchAdd} and {@code compareAndSet}. */
    READ_WRITE
}
