/*
 * The limits and quirks of driver families, from the sources of Linux and rdma-core. Figures that come from firmware are
 * typical ones. No profile has shared receive queues or can resize a completion queue, as some drivers do neither.
 */
struct profile {
    const char *name;
    int is_roce;
    int most_requests, most_completions, most_reads;
    /* ibv_create_qp refuses more. */
    unsigned most_inline;
    /* Accepts any inline size and ignores the flag. It grants none, unless it also leaves the size as it was asked. */
    int ignores_inline, echoes_inline;
    int lacks_datagrams;
    /* Leaves a destroyed pair's completions in the queue. */
    int keeps_completions;
    /* Claims type 2 memory windows. Its library may still refuse to make one, and a key may open the whole region. */
    int claims_windows, refuses_windows, ignores_window_bounds;
    /* Does its work inside the call that posts it, which lets a test on one thread know where everything is. */
    int is_instant;
};

static const struct profile profiles[] = {
    {"hca", 0, 16384, 32767, 4, 100, .claims_windows = 1, .is_instant = 1},
    {"mlx5", 0, 32768, 4194303, 16, 828, .claims_windows = 1},
    {"rdmavt", 0, 16383, 0x2fffff, 16, 0, .ignores_inline = 1, .keeps_completions = 1},
    {"bnxt_re", 1, 65407, 1048575, 126, 96, .claims_windows = 1, .refuses_windows = 1},
    {"irdma", 1, 4063, 1048574, 127, 101},
    {"pvrdma", 1, 1024, 262144, 16, 0, .ignores_inline = 1, .echoes_inline = 1},
    {"qedr", 1, 32768, 8388480, 32, 256, .lacks_datagrams = 1},
    {"rxe", 1, 1048576, 32767, 128, 512, .claims_windows = 1, .ignores_window_bounds = 1},
};
