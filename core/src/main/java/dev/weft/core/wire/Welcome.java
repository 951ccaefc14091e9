package dev.weft.core.wire;

import dev.weft.NodeAddress;
import dev.weft.WeftException;
import java.net.ProtocolException;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * The listener's answer to {@link Hello}.
 *
 * @param worker which of the listener's workers holds this link
 * @param device the interface on which the link arrived
 * @param objection why this link may not carry messages; empty if it may
 * @param address the addresses of that worker
 * @param suggestion the addresses of another worker, which should take a new connection
 * @param notOffered why the listener does not offer a transport, by name
 * @param arrival how the link reached the listener
 */
public record Welcome(
        Terms terms,
        int worker,
        String device,
        String objection,
        NodeAddress address,
        Optional<NodeAddress> suggestion,
        Map<String, String> notOffered,
        Arrival arrival) {

    public byte[] encode() {
        return Fields.encode(out -> {
            terms.write(out);
            out.writeShort(worker);
            Fields.putText(out, device);
            Fields.putText(out, objection);
            Fields.putBytes(out, address.toBytes());
            Fields.putBytes(out, suggestion.map(NodeAddress::toBytes).orElse(new byte[0]));
            out.writeShort(notOffered.size());
            for (Map.Entry<String, String> note : new TreeMap<>(notOffered).entrySet()) {
                Fields.putText(out, note.getKey());
                Fields.putText(out, note.getValue());
            }
            arrival.write(out);
        });
    }

    public static Welcome decode(byte[] body, int maxAddressSize) throws ProtocolException {
        return Fields.decode("WELCOME", body, in -> {
            Terms terms = Terms.read(in);
            int worker = Short.toUnsignedInt(in.getShort());
            String device = Fields.text(in);
            String objection = Fields.text(in);
            NodeAddress address = address(Fields.bytes(in), maxAddressSize);
            byte[] suggested = Fields.bytes(in);
            Optional<NodeAddress> suggestion =
                    suggested.length == 0 ? Optional.empty() : Optional.of(address(suggested, maxAddressSize));
            Map<String, String> notOffered = new TreeMap<>();
            for (int left = Short.toUnsignedInt(in.getShort()); left > 0; left--) {
                notOffered.put(Fields.text(in), Fields.text(in));
            }
            return new Welcome(terms, worker, device, objection, address, suggestion, notOffered, Arrival.read(in));
        });
    }

    private static NodeAddress address(byte[] bytes, int maxAddressSize) throws ProtocolException {
        if (bytes.length > maxAddressSize) {
            throw new ProtocolException(
                    "the peer's address has " + bytes.length + " bytes, but max-address-size is " + maxAddressSize);
        }
        try {
            return NodeAddress.fromBytes(bytes);
        } catch (WeftException e) {
            throw new ProtocolException("the peer sent a " + e.getMessage());
        }
    }
}
