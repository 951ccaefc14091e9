package dev.weft.verbs;

/** The functions that the library exports. Pointers are longs. */
interface Exports {
    int ibv_fork_init();

    long ibv_get_device_list(long count);

    void ibv_free_device_list(long list);

    String ibv_get_device_name(long device);

    long ibv_open_device(long device);

    int ibv_close_device(long context);

    int ibv_query_device(long context, long attributes);

    int ibv_query_port(long context, int port, long attributes);

    int ibv_get_async_event(long context, long event);

    void ibv_ack_async_event(long event);

    long ibv_alloc_pd(long context);

    int ibv_dealloc_pd(long domain);

    long ibv_reg_mr(long domain, long address, long length, int access);

    int ibv_dereg_mr(long region);

    long ibv_create_comp_channel(long context);

    int ibv_destroy_comp_channel(long channel);

    long ibv_create_cq(long context, int entries, long userData, long channel, int vector);

    int ibv_destroy_cq(long queue);

    int ibv_get_cq_event(long channel, long queue, long userData);

    void ibv_ack_cq_events(long queue, int count);

    long ibv_create_qp(long domain, long attributes);

    int ibv_modify_qp(long pair, long attributes, int mask);

    int ibv_destroy_qp(long pair);

    long ibv_create_ah(long domain, long attributes);

    int ibv_destroy_ah(long handle);

    int fcntl(int descriptor, int command, int argument);

    String strerror(int errno);

    /** The class that {@link DirectMapping} copies. */
    final class Template implements Exports {
        @Override
        public native int ibv_fork_init();

        @Override
        public native long ibv_get_device_list(long count);

        @Override
        public native void ibv_free_device_list(long list);

        @Override
        public native String ibv_get_device_name(long device);

        @Override
        public native long ibv_open_device(long device);

        @Override
        public native int ibv_close_device(long context);

        @Override
        public native int ibv_query_device(long context, long attributes);

        @Override
        public native int ibv_query_port(long context, int port, long attributes);

        @Override
        public native int ibv_get_async_event(long context, long event);

        @Override
        public native void ibv_ack_async_event(long event);

        @Override
        public native long ibv_alloc_pd(long context);

        @Override
        public native int ibv_dealloc_pd(long domain);

        @Override
        public native long ibv_reg_mr(long domain, long address, long length, int access);

        @Override
        public native int ibv_dereg_mr(long region);

        @Override
        public native long ibv_create_comp_channel(long context);

        @Override
        public native int ibv_destroy_comp_channel(long channel);

        @Override
        public native long ibv_create_cq(long context, int entries, long userData, long channel, int vector);

        @Override
        public native int ibv_destroy_cq(long queue);

        @Override
        public native int ibv_get_cq_event(long channel, long queue, long userData);

        @Override
        public native void ibv_ack_cq_events(long queue, int count);

        @Override
        public native long ibv_create_qp(long domain, long attributes);

        @Override
        public native int ibv_modify_qp(long pair, long attributes, int mask);

        @Override
        public native int ibv_destroy_qp(long pair);

        @Override
        public native long ibv_create_ah(long domain, long attributes);

        @Override
        public native int ibv_destroy_ah(long handle);

        @Override
        public native int fcntl(int descriptor, int command, int argument);

        @Override
        public native String strerror(int errno);
    }
}
