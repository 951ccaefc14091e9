/**
 * One connection across its lanes. Start at {@link dev.weft.core.session.Session}, the state machine. {@code
 * SessionConnection} feeds it the application's calls and {@code LaneReader} the peer's frames. Messages leave through {@code
 * Sender}, {@code Transmitter} and a {@code Lane}, and arrive through {@code Receiver}. {@code docs/architecture.md} traces one.
 */
package dev.weft.core.session;
