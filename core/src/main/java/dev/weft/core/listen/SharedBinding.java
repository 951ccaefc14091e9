package dev.weft.core.listen;

import dev.weft.SocketFilter;
import dev.weft.spi.Address;
import dev.weft.spi.Binding;
import dev.weft.spi.InterfaceDescription;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;

/**
 * The first worker's binding of a transport that hands links over, as the other workers advertise it. Any thread.
 *
 * @param portType the class of the ports that can take its links
 * @param readinesses one for each address
 */
record SharedBinding(
        Class<?> portType,
        List<Address> addresses,
        List<Future<?>> readinesses,
        Optional<URI> uri,
        boolean isUriDialable,
        boolean isWildcard)
        implements Binding {
    static SharedBinding of(Class<?> portType, Binding binding) {
        List<Address> addresses = List.copyOf(binding.addresses());
        return new SharedBinding(
                portType,
                addresses,
                addresses.stream().<Future<?>>map(binding::readiness).toList(),
                binding.uri(),
                binding.isUriDialable(),
                binding.isWildcard());
    }

    @Override
    public Future<?> readiness(Address address) {
        return readinesses.get(addresses.indexOf(address));
    }

    /** Does nothing: the first worker updates the real one, and shares it anew. */
    @Override
    public boolean update(List<InterfaceDescription> interfaces) {
        return true;
    }

    /** Does nothing: the real one, on the first worker, passes its sockets to the filter. */
    @Override
    public boolean filter(SocketFilter filter) {
        return true;
    }

    /** Does nothing: the first worker closes the real one. */
    @Override
    public void close() {}
}
