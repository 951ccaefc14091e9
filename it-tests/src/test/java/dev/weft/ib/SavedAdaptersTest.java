package dev.weft.ib;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Network;
import dev.weft.it.harness.SavedCopy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Saves a host whose /sys shows the double's adapters. */
class SavedAdaptersTest {
    @RegisterExtension
    final Network network = new Network();

    @Test
    void whatTheAdaptersSaidReadsBack(@TempDir Path folder) throws IOException {
        String library = InfinibandDouble.library();
        Namespace host = network.host();
        host.sh("echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6");
        host.link("a0", "10.9.0.16/24", network.host(), "b0", "");
        Path port = InfinibandDouble.writePort(folder, "hca0", "0x10");
        Path slot = Files.createDirectory(port.resolve("../../device"));
        Files.writeString(slot.resolve("current_link_speed"), "8.0 GT/s PCIe\n");
        Files.writeString(slot.resolve("current_link_width"), "4\n");
        InfinibandDouble.writePort(folder, "locked", "0x30");
        Path roce = InfinibandDouble.writePort(folder, "irdma_0", "0x10");
        Files.writeString(Files.createDirectory(roce.resolve("gid_attrs/ndevs")).resolve("0"), "a0\n");
        String mount = "cp -a /sys/class/net $0; mount --bind $0 /sys/class; exec \"$@\"";

        String info = SavedCopy.assertReadsBack(
                        folder.resolve("saved"),
                        command -> command.under("unshare", "--mount", "sh", "-ec", mount, folder + "/sys/class")
                                .on(host),
                        "transports=ib,raweth",
                        "ib.library=" + library,
                        "raweth.backend=verbs",
                        "raweth.verbs-library=" + library)
                .toString();

        for (String text : List.of(
                "\"hca0:1\",\"usable\":true",
                "\"irdma_0:1\",\"usable\":true",
                "cannot open locked",
                "irdma_0 has no flow steering")) {
            assertTrue(info.contains(text), () -> text + " in " + info);
        }
    }
}
