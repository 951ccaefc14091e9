package dev.weft.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.weft.NodeDescription;
import dev.weft.TransportStatus;
import dev.weft.spi.Address;
import dev.weft.spi.HostIdentity;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.InterfaceDescription.SpeedSource;
import dev.weft.spi.Medium;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;

/**
 * The document of {@code info --json}. People store it, so a key is never renamed or given a new meaning within a
 * format version, and keys that are unknown here are skipped.
 */
final class DescriptionJson {
    static final int MAX_FILE_SIZE = 16 << 20;

    private static final int FORMAT_VERSION = 1;
    private static final HexFormat HEX = HexFormat.of();
    private static final String GID_INDEX = "gidIndex";

    private DescriptionJson() {}

    static ObjectNode write(NodeDescription node) {
        ObjectNode json = Output.object().put("formatVersion", FORMAT_VERSION);
        // As text, because many JSON tools round numbers of more than 53 bits.
        json.putObject("host")
                .put("machine", HEX.toHexDigits(node.host().machine()))
                .put("networkNamespace", HEX.toHexDigits(node.host().networkNamespace()));
        json.put("ordered", node.ordered());
        ArrayNode transports = json.putArray("transports");
        ArrayNode interfaces = json.putArray("interfaces");
        for (TransportStatus transport : node.transports()) {
            transports
                    .addObject()
                    .put("name", transport.name())
                    .put("source", transport.source())
                    .put("enabled", transport.enabled())
                    .put("available", transport.available())
                    .put("reason", transport.reason())
                    .put("remedy", transport.remedy());
            for (InterfaceDescription device : transport.interfaces()) {
                write(device, interfaces.addObject().put("transport", transport.name()));
            }
        }
        return json;
    }

    private static void write(InterfaceDescription device, ObjectNode json) {
        json.put("device", device.device())
                .put("usable", device.isUsable())
                .put("reason", device.reason())
                .put("medium", word(device.medium()))
                .put("wire", device.wire())
                .put("mtu", device.mtu())
                .put("speedMbps", device.speedMbps())
                .put("speedSource", word(device.speedSource()))
                .put("latencyNanos", device.latencyNanos())
                .put("bytesPerSecond", device.bytesPerSecond())
                .put("defaultRoute", device.hasDefaultRoute());
        String gidIndex = device.properties().getOrDefault(GID_INDEX, "");
        if (gidIndex.matches("-?\\d{1,9}")) {
            json.put(GID_INDEX, Integer.parseInt(gidIndex));
        }
        ArrayNode addresses = json.putArray("addresses");
        for (Address address : device.addresses()) {
            addresses.addObject().put("device", address.device()).put("bytes", HEX.formatHex(address.bytes()));
        }
        device.properties().forEach(json.putObject("properties")::put);
    }

    static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** Reads a saved document, or throws a {@link CommandFailure} that names the file and what is wrong with it. */
    static NodeDescription read(String file) {
        try (InputStream in = new FileInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_FILE_SIZE + 1);
            if (bytes.length > MAX_FILE_SIZE) {
                throw new IllegalArgumentException("it is larger than the limit of " + Units.size(MAX_FILE_SIZE));
            }
            return node(new ObjectMapper()
                    .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                    .readTree(bytes));
        } catch (JsonProcessingException e) {
            String where =
                    e.getLocation() == null ? "" : "line " + e.getLocation().getLineNr() + ": ";
            throw CommandFailure.usage(
                    file + " is not the output of 'weft info --json': " + where + e.getOriginalMessage());
        } catch (IllegalArgumentException e) {
            throw CommandFailure.usage(
                    "cannot use " + file + " as the output of 'weft info --json': " + e.getMessage());
        } catch (IOException e) {
            throw CommandFailure.usage("cannot read " + file + ": " + e.getMessage());
        }
    }

    private static NodeDescription node(JsonNode json) {
        long version = number(json, "formatVersion");
        if (version != FORMAT_VERSION) {
            throw new IllegalArgumentException(
                    "it has format " + version + ", and this release reads format " + FORMAT_VERSION);
        }
        Map<String, List<InterfaceDescription>> interfaces = new HashMap<>();
        for (JsonNode device : list(json, "interfaces")) {
            interfaces
                    .computeIfAbsent(text(device, "transport"), name -> new ArrayList<>())
                    .add(device(device));
        }
        List<TransportStatus> transports = new ArrayList<>();
        for (JsonNode transport : list(json, "transports")) {
            String name = text(transport, "name");
            // A duplicate plugin is listed under the same name, after the one in use, and has no interfaces.
            transports.add(new TransportStatus(
                    name,
                    text(transport, "source"),
                    flag(transport, "enabled"),
                    flag(transport, "available"),
                    text(transport, "reason"),
                    text(transport, "remedy"),
                    Objects.requireNonNullElse(interfaces.remove(name), List.of())));
        }
        if (!interfaces.isEmpty()) {
            throw new IllegalArgumentException("it has interfaces of unlisted transports " + interfaces.keySet());
        }
        JsonNode host = field(json, "host", JsonNode::isObject, "an object");
        return new NodeDescription(
                new HostIdentity(identity(host, "machine"), identity(host, "networkNamespace")),
                transports,
                flag(json, "ordered"));
    }

    private static InterfaceDescription device(JsonNode json) {
        List<Address> addresses = new ArrayList<>();
        for (JsonNode address : list(json, "addresses")) {
            JsonNode bytes = field(address, "bytes", DescriptionJson::isBytes, "pairs of hexadecimal digits");
            addresses.add(new Address(text(address, "device"), HEX.parseHex(bytes.textValue())));
        }
        String reason = text(json, "reason");
        if (flag(json, "usable") != reason.isEmpty()) {
            throw new IllegalArgumentException(
                    "'usable' of " + text(json, "device") + " must be false exactly if it has a 'reason'");
        }
        InterfaceDescription.Builder device = InterfaceDescription.builder(
                        text(json, "device"), constant(json, "medium", Medium.values()))
                .unusable(reason)
                .wire(text(json, "wire"))
                .mtu(field(json, "mtu", JsonNode::isInt, "a whole number").intValue())
                .speed(number(json, "speedMbps"), constant(json, "speedSource", SpeedSource.values()))
                .cost(number(json, "latencyNanos"), number(json, "bytesPerSecond"))
                .defaultRoute(flag(json, "defaultRoute"))
                .addresses(addresses);
        JsonNode properties = field(json, "properties", JsonNode::isObject, "an object");
        properties.fieldNames().forEachRemaining(key -> device.property(key, text(properties, key)));
        return device.build();
    }

    private static <E extends Enum<E>> E constant(JsonNode json, String key, E[] constants) {
        List<String> words = Arrays.stream(constants).map(DescriptionJson::word).toList();
        JsonNode value = field(json, key, found -> words.contains(found.asText()), "one of " + words);
        return constants[words.indexOf(value.asText())];
    }

    private static long identity(JsonNode json, String key) {
        JsonNode digits = field(json, key, value -> value.asText().matches("\\p{XDigit}{16}"), "16 hexadecimal digits");
        return HexFormat.fromHexDigitsToLong(digits.asText());
    }

    private static boolean isBytes(JsonNode value) {
        return value.isTextual()
                && value.textValue().length() % 2 == 0
                && value.textValue().chars().allMatch(HexFormat::isHexDigit);
    }

    private static String text(JsonNode json, String key) {
        return field(json, key, JsonNode::isTextual, "a text").textValue();
    }

    private static long number(JsonNode json, String key) {
        return field(
                        json,
                        key,
                        value -> value.canConvertToExactIntegral() && value.canConvertToLong(),
                        "a whole number")
                .longValue();
    }

    private static boolean flag(JsonNode json, String key) {
        return field(json, key, JsonNode::isBoolean, "true or false").booleanValue();
    }

    private static JsonNode list(JsonNode json, String key) {
        return field(json, key, JsonNode::isArray, "a list");
    }

    private static JsonNode field(JsonNode json, String key, Predicate<JsonNode> isRight, String expected) {
        JsonNode value = json.path(key);
        if (!isRight.test(value)) {
            throw new IllegalArgumentException(
                    "'" + key + "' " + (value.isMissingNode() ? "is missing" : "must be " + expected));
        }
        return value;
    }
}
