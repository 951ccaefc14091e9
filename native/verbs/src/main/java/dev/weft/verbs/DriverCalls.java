package dev.weft.verbs;

/** The functions that the headers reach through a driver's tables. Pointers are longs. */
interface DriverCalls {
    int pollCq(long queue, int most, long completions);

    int requestNotifyCq(long queue, int solicitedOnly);

    int postSend(long pair, long request, long badRequest);

    int postRecv(long pair, long request, long badRequest);

    long allocMw(long domain, int type);

    int deallocMw(long window);

    long createFlow(long pair, long rule);

    int destroyFlow(long flow);

    /** The class that {@link DirectMapping} copies. */
    final class Template implements DriverCalls {
        @Override
        public native int pollCq(long queue, int most, long completions);

        @Override
        public native int requestNotifyCq(long queue, int solicitedOnly);

        @Override
        public native int postSend(long pair, long request, long badRequest);

        @Override
        public native int postRecv(long pair, long request, long badRequest);

        @Override
        public native long allocMw(long domain, int type);

        @Override
        public native int deallocMw(long window);

        @Override
        public native long createFlow(long pair, long rule);

        @Override
        public native int destroyFlow(long flow);
    }
}
