package dev.weft.core.listen;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.InterfaceDescription;
import dev.weft.spi.Medium;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ListenScopeTest {
    private static final InterfaceDescription LOOPBACK =
            InterfaceDescription.builder("lo", Medium.LOOPBACK).build();
    private static final InterfaceDescription ADAPTER =
            InterfaceDescription.builder("mlx5_0", Medium.RDMA).build();

    private record OnLoopback(boolean isWildcard) implements Binding {
        @Override
        public List<Address> addresses() {
            return List.of(new Address("lo", new byte[1]));
        }

        @Override
        public void close() {}
    }

    @ParameterizedTest
    @CsvSource({"true,false", "true,true", "false,false", "false,true"})
    void onAHostWithOnlyLoopbackJustAWildcardOffersAnAdapter(boolean isWildcard, boolean namesInterfaces) {
        ListenScope scope = ListenScope.of(new OnLoopback(isWildcard), List.of(LOOPBACK), namesInterfaces);
        assertEquals(isWildcard, scope.admits().test(ADAPTER));
    }
}
