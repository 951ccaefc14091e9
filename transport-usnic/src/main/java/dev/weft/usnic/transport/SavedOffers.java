package dev.weft.usnic.transport;

import dev.weft.spi.TransportException;
import dev.weft.usnic.fabric.Offer;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;

/** A provider's offers as a saved host holds them: a line for each, with as much as a description needs. */
final class SavedOffers {
    private SavedOffers() {}

    static String write(List<Offer> offers) {
        return offers.stream()
                .map(offer -> HexFormat.of().formatHex(offer.address().getAddress()) + " " + offer.protocol() + " "
                        + offer.maxPayload() + " " + offer.device())
                .collect(Collectors.joining("\n"));
    }

    static List<Offer> read(String text) throws TransportException {
        List<Offer> offers = new ArrayList<>();
        for (String line : text.lines().toList()) {
            String[] words = line.split(" ", 4);
            try {
                InetAddress ip = InetAddress.getByAddress(HexFormat.of().parseHex(words[0]));
                offers.add(new Offer(
                        words[3], ip, Integer.parseInt(words[1]), Integer.parseInt(words[2]), 0, 1, 1, false));
            } catch (UnknownHostException | IllegalArgumentException | IndexOutOfBoundsException e) {
                throw new TransportException("a saved offer is malformed: " + line, "save the host again", e);
            }
        }
        return offers;
    }
}
