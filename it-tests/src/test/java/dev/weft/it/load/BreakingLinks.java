package dev.weft.it.load;

import dev.weft.spi.LinkHandler;
import dev.weft.spi.Port;
import dev.weft.spi.Transport;
import dev.weft.spi.TransportProvider;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** Fails each link that a real plugin has dialled, after a random number of the worker's passes. */
final class BreakingLinks {
    private final SplittableRandom random = new SplittableRandom(1);
    private final List<LinkHandler> dialled = new ArrayList<>();
    private int passesLeft;

    private BreakingLinks() {}

    static TransportProvider around(TransportProvider provider) {
        return (TransportProvider) new BreakingLinks().wrap(provider);
    }

    private Object wrap(Object real) {
        return Proxy.newProxyInstance(
                real.getClass().getClassLoader(), real.getClass().getInterfaces(), (proxy, method, arguments) -> {
                    if (method.getName().equals("dial")) {
                        dialled.add((LinkHandler) arguments[2]);
                        passesLeft = 20 + random.nextInt(200);
                    } else if (method.getName().equals("poll") && !dialled.isEmpty() && --passesLeft <= 0) {
                        dialled.remove(0).onFailed(new IOException("the test broke the link"));
                    }
                    try {
                        Object result = method.invoke(real, arguments);
                        return result instanceof Transport || result instanceof Port ? wrap(result) : result;
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
    }
}
