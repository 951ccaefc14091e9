package dev.weft.tcp;

import dev.weft.Setting;
import dev.weft.spi.PeerText;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Link speeds that the settings give in place of what devices report. */
final class Speeds {
    static final Setting<List<String>> SETTING = Setting.list(
                    "tcp.speed-mbps",
                    "Link speeds in Mb/s that override what devices report: a number for all, or DEVICE=NUMBER for one.")
            .withDefault(List.of())
            .checkedBy(Speeds::parse);

    private static final String EVERY_DEVICE = "";

    private final Map<String, Integer> byDevice;

    private Speeds(Map<String, Integer> byDevice) {
        this.byDevice = byDevice;
    }

    static Speeds parse(List<String> entries) {
        Map<String, Integer> byDevice = new HashMap<>();
        for (String entry : entries) {
            int split = entry.lastIndexOf('=');
            String number = entry.substring(split + 1).strip();
            if (!number.matches("[1-9][0-9]{0,7}")) {
                throw new IllegalArgumentException("'" + PeerText.escape(entry)
                        + "' is not a speed: write Mb/s from 1 to 99999999, as 25000 or eth0=25000");
            }
            byDevice.put(split < 0 ? EVERY_DEVICE : entry.substring(0, split).strip(), Integer.valueOf(number));
        }
        return new Speeds(byDevice);
    }

    Optional<Integer> of(String device) {
        return Optional.ofNullable(byDevice.getOrDefault(device, byDevice.get(EVERY_DEVICE)));
    }
}
