package dev.weft.core.plugin;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.mockito.Mockito.clearInvocations;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import dev.weft.ErrorCode;
import dev.weft.NodeDescription;
import dev.weft.Setting;
import dev.weft.SettingsException;
import dev.weft.TransportStatus;
import dev.weft.WeftException;
import dev.weft.core.settings.CheckedSettings;
import dev.weft.core.settings.SettingsSources;
import dev.weft.spi.Host;
import dev.weft.spi.HostIdentity;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.IpPrefix;
import dev.weft.spi.Medium;
import dev.weft.spi.NetworkDevice;
import dev.weft.spi.TransportException;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProbedTransportsTest {
    private final Host host = mock(Host.class);
    private final FakeProvider tcp = new FakeProvider("tcp");
    private final FakeProvider other = new FakeProvider("other");

    @BeforeEach
    void describeHost(@TempDir Path root) throws IOException {
        when(host.root()).thenReturn(root);
        List<NetworkDevice> devices =
                List.of(device("bond0", "10.1.0.1"), device("bond0.7", "fd00::1"), device("lo", "127.0.0.1"));
        when(host.identity()).thenReturn(new HostIdentity(1, 2));
        when(host.networkDevices()).thenReturn(devices);
    }

    @Test
    void onlyEnabledTransportsAreProbedButAllDeclareTheirSettings() throws IOException {
        other.settings = List.of(Setting.text("other.key", "A key."));
        try (Transports transports = open(Map.of("transports", "tcp", "other.key", "x"))) {
            assertEquals(List.of("tcp"), enabled(transports.describe("other")));
            assertEquals(0, other.probes.get());
            transports.transport("other");
            transports.transport("other");
            assertEquals(1, other.probes.get());
        }
        assertEquals(0, other.closed.getCount() + tcp.closed.getCount());
    }

    @Test
    void theConfiguredOrderIsKept() {
        try (Transports transports = open(Map.of("transports", "tcp,other"))) {
            assertTrue(transports.describe("").ordered());
            assertEquals(List.of("tcp", "other"), enabled(transports.describe("")));
        }
    }

    @Test
    void anOptInTransportWaitsToBeNamed() {
        other.optIn = true;
        try (Transports transports = open(Map.of())) {
            assertEquals(List.of("tcp"), enabled(transports.describe("")));
            assertEquals(0, other.probes.get());
            assertEquals(List.of("other", "tcp"), enabled(transports.describe("other")));
        }
    }

    @Test
    void probesRunAtTheSameTime() {
        CountDownLatch both = new CountDownLatch(2);
        tcp.onProbe = other.onProbe = () -> {
            both.countDown();
            both.await();
            return null;
        };
        try (Transports transports = open(Map.of())) {
            assertTrue(transports.describe("").transports().stream().allMatch(TransportStatus::available));
        }
    }

    @Test
    void missingHardwareDiffersFromAMissingPlugin() {
        other.onProbe = () -> {
            throw new TransportException("no adapter", "fit one");
        };
        try (Transports transports = open(Map.of("transports", "other,tcp"))) {
            assertEquals("no adapter", status(transports, "other").reason());
            assertEquals("fit one", status(transports, "other").remedy());
            assertThrows(TransportException.class, () -> transports.transport("other"));
            WeftException absent = assertThrows(WeftException.class, () -> transports.transport("tpc"));
            assertEquals(ErrorCode.BAD_ADDRESS, absent.code());
            assertTrue(absent.getMessage().contains("did you mean 'tcp'? Plugins found: tcp (code), other (code)"));
        }
    }

    @Test
    void anErrorInAProbeOrAListingStaysWithItsPlugin() {
        other.onProbe = () -> {
            throw new UnsatisfiedLinkError("libx.so");
        };
        tcp.onList = () -> null;
        try (Transports transports = open(Map.of())) {
            assertTrue(status(transports, "other").reason().contains("libx.so"));
            assertTrue(status(transports, "tcp").reason().contains("listing its interfaces failed"));
        }
    }

    @Test
    void aHangingProbeIsReportedAndClosedIfItEverReturns() throws InterruptedException {
        Semaphore release = new Semaphore(0);
        other.onProbe = () -> {
            release.acquireUninterruptibly();
            return null;
        };
        try (Transports transports = open(Map.of("probe-timeout", "4s"))) {
            assertEquals(
                    "its probe did not finish within 4s",
                    status(transports, "other").reason());
            assertTrue(status(transports, "tcp").available());
        }
        release.release();
        assertTrue(other.closed.await(1, TimeUnit.MINUTES));
    }

    @Test
    void aHangingListingIsNotCalledAgainAndAgain() {
        AtomicInteger listings = new AtomicInteger();
        other.onList = () -> {
            listings.incrementAndGet();
            new CountDownLatch(1).await();
            return List.of();
        };
        try (Transports transports = open(Map.of("probe-timeout", "4s"))) {
            assertFalse(status(transports, "other").available());
            assertFalse(status(transports, "other").available());
            assertEquals(1, listings.get());
        }
    }

    @Test
    void aReadingServesThoseWhoAskedBeforeItAndNobodyElse() throws IOException {
        AtomicInteger listings = new AtomicInteger();
        tcp.onList = () -> List.of(InterfaceDescription.builder("eth" + listings.incrementAndGet(), Medium.NETWORK)
                .build());
        try (Transports transports = open(Map.of("interfaces", "10.1.0.0/16"))) {
            listings.set(10);
            clearInvocations(host);
            long asked = System.nanoTime();
            while (System.nanoTime() == asked) {
                Thread.onSpinWait();
            }
            for (int i = 0; i < 100; i++) {
                assertEquals(
                        "eth11",
                        transports.read("tcp", asked).interfaces("tcp").get(0).device());
                transports.describe("tcp", asked);
            }
            assertEquals(11, listings.get());
            verify(host).networkDevices();
            assertEquals(
                    "eth12",
                    transports
                            .read("tcp", System.nanoTime())
                            .interfaces("tcp")
                            .get(0)
                            .device());
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            bond0              | hca0:1 memory bond0
            bond0*             | hca0:1 memory bond0 bond0.7
            hca0:1             | hca0:1 memory
            !bond0             | memory bond0.7 lo
            bond*, !bond0.7    | hca0:1 memory bond0
            10.1.0.0/16        | hca0:1 memory bond0
            fd00::/8, lo       | memory bond0.7 lo
            127.0.0.1, !memory | lo
            lo, eth9?, en*, !x | memory lo
            eth9?              | memory
            """)
    void theFilterMatchesNamesWiresAndSubnets(String setting, String usable) {
        tcp.onList = () -> Stream.of("bond0", "bond0.7", "lo")
                .map(name -> InterfaceDescription.builder(name, Medium.NETWORK).build())
                .toList();
        other.onList = () -> List.of(
                InterfaceDescription.builder("hca0:1", Medium.RDMA)
                        .wire("bond0")
                        .build(),
                InterfaceDescription.builder("memory", Medium.SHARED_MEMORY).build());
        try (Transports transports = open(Map.of("interfaces", setting))) {
            assertEquals(
                    usable,
                    transports.describe("").transports().stream()
                            .flatMap(status -> status.interfaces().stream())
                            .filter(InterfaceDescription::isUsable)
                            .map(InterfaceDescription::device)
                            .collect(Collectors.joining(" ")));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            l0           | no interface matches 'l0'; did you mean 'lo'?
            lo, bnod0    | did you mean 'bond0'?
            bnd*         | no interface matches 'bnd*'
            10.2.0.0/16  | This host has: 10.1.0.1/24
            10.1.0.0/33  | from 0 to 32
            10.1.0/24    | not an IP address
            eth[01]      | the only wildcard is *
            """)
    void aMistypedInterfaceFailsAtStart(String setting, String expected) {
        String message = assertThrows(SettingsException.class, () -> open(Map.of("interfaces", setting)))
                .getMessage();
        assertTrue(message.startsWith("code or --set: interfaces: ") && message.contains(expected), message);
    }

    private Transports open(Map<String, String> values) {
        Plugins plugins = Plugins.discover(
                new PluginSources(List.of(tcp, other), getClass().getClassLoader(), false, List.of(), any -> {}),
                Duration.ofMinutes(1));
        SettingsSources sources = new SettingsSources(Optional.empty(), Optional.empty(), Map.of(), Map.of(), values);
        return plugins.probe(CheckedSettings.load(sources, plugins.schema()), host, System::nanoTime);
    }

    private static TransportStatus status(Transports transports, String name) {
        return transports.describe("").transports().stream()
                .filter(status -> status.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    private static List<String> enabled(NodeDescription description) {
        return description.transports().stream()
                .filter(TransportStatus::enabled)
                .map(TransportStatus::name)
                .toList();
    }

    private static NetworkDevice device(String name, String address) throws IOException {
        NetworkDevice device = mock(NetworkDevice.class);
        when(device.name()).thenReturn(name);
        when(device.addresses()).thenReturn(List.of(new IpPrefix(InetAddress.getAllByName(address)[0], 24)));
        return device;
    }
}
