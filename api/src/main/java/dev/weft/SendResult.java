package dev.weft;

/** The outcome of {@link Connection#trySend} and {@link Connection#offer}. */
public enum SendResult {
    /** The message was copied, and will arrive unless the connection fails. */
    SENT,
    /** Nothing was taken. {@link MessageHandler#onWritable} follows when there is room. */
    BACK_PRESSURED,
    /** Nothing was taken, and nothing more will be. */
    CLOSED
}
