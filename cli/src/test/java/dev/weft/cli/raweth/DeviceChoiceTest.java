package dev.weft.cli.raweth;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.weft.cli.CommandFailure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

class DeviceChoiceTest {
    private static final List<String> DEVICES = List.of("eth0", "eth1", "eth2", "eth3");

    @TempDir
    Path root;

    @Test
    void anAdapterAndPortMeanTheirNetworkDevice() throws IOException {
        write("infiniband/mlx5_0/ports/1/gid_attrs/ndevs/0", "eth3");
        write("infiniband/mlx4_0/node_type", "1: CA");
        for (int port = 0; port < 2; port++) {
            write("net/eth" + (port + 1) + "/device/infiniband/mlx4_0/node_type", "1: CA");
            write("net/eth" + (port + 1) + "/dev_port", Integer.toString(port));
        }
        DeviceChoice choice = new DeviceChoice(root, DEVICES, List.of("eth0=other_0:2"));

        assertEquals("eth3", choice.find("mlx5_0", 1));
        assertEquals("eth2", choice.find("mlx4_0", 2));
        assertEquals("eth0", choice.find("other_0", 2));
        assertEquals("eth0", choice.find("eth0", 1));
        assertEquals("eth1", choice.find(null, 1));
        assertRefused(() -> choice.find("mlx5_0", 2), "port 2 of mlx5_0 has no network device");
        assertRefused(() -> choice.find("mlx5_1", 1), "this host has eth0, eth1, eth2, eth3, mlx4_0, mlx5_0, other_0");
    }

    @Test
    void withoutAnAdapterTheDeviceMustBeNamed() {
        assertRefused(() -> new DeviceChoice(root, DEVICES, List.of()).find(null, 1), "give the device with -d");
    }

    private void write(String name, String text) throws IOException {
        Path file = root.resolve("sys/class").resolve(name);
        Files.createDirectories(file.getParent());
        Files.writeString(file, text + "\n");
    }

    private static void assertRefused(Executable choice, String reason) {
        String message = assertThrows(CommandFailure.class, choice).getMessage();
        assertTrue(message.contains(reason), message);
    }
}
