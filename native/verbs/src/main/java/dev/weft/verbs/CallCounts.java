package dev.weft.verbs;

/** How many native calls one device's data path has made. Exact while one thread uses the device. */
public final class CallCounts {
    long sendPosts;
    long receivePosts;
    long polls;
    long notifications;

    CallCounts() {}

    /** Returns the calls that posted to send queues. */
    public long sendPosts() {
        return sendPosts;
    }

    /** Returns all calls: posts of both kinds, polls, and those that arm a queue or take its events. */
    public long total() {
        return sendPosts + receivePosts + polls + notifications;
    }
}
