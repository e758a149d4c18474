// One thread of a random valid program. It knows of the device's progress only what its own waits
// have shown, so a seed gives the same calls and the same results in each run.
#pragma once

#include <bitset>
#include <deque>
#include <random>
#include <utility>

#include "work.hpp"

constexpr size_t STEPS = 120;
// A step makes at most this many submissions, and this many gates.
constexpr size_t PER_STEP = 3;
using Set = std::bitset<STEPS * PER_STEP>;

// A moment in the device's work.
struct Point {
    // The submissions that have finished by then, and the gates that must open for it to come.
    Set finished, gates;

    Point &operator|=(const Point &other) {
        finished |= other.finished, gates |= other.gates;
        return *this;
    }
};

// A queue or an immediate list.
struct Stream {
    Queue queue;
    List list;
    bool is_in_order;
    // The end of all its work, and of its last barrier.
    Point end, floor;
};

// An event for the commands of immediate lists.
struct Signal {
    Event event;
    EventKind kind;
    // What a wait for it proves, and the group count of the launch that signals it, if one does.
    Point point;
    uint32_t groups;
    // The submissions that name it, and their stream if they have but one.
    Set users;
    Stream *only_stream;
    bool is_signalled;
    // The device resets it, so a wait could see the earlier signal.
    bool is_ambiguous;
};

// A regular list with its clones, or a graph. Its events are its own.
struct Replayable {
    std::vector<List> lists;
    ze_graph_handle_t graph;
    ze_executable_graph_handle_t executable;
    bool is_in_order;
    // The pool events that the host must reset before the next replay.
    std::vector<Event> host_resets;
    // The launch that can change, its event and the one to swap in.
    uint64_t mutable_id;
    Event mutable_events[2];
    Set users;
    Stream *stream;
};

class RandomProgram {
  public:
    RandomProgram(uint64_t seed, ze_context_handle_t owner, ze_device_handle_t device);
    // Runs the program, destroys all that it made, and returns its results.
    std::string run_all();

  private:
    uint32_t below(size_t limit) {
        return random() % limit;
    }

    bool one_in(size_t limit) {
        return below(limit) == 0;
    }

    template <typename Items> auto &any_of(Items &items) {
        return items[below(std::size(items))];
    }

    bool have_finished(const Set &submissions) const {
        return (submissions & ~known).none();
    }

    // random.cpp
    Event new_event_of(EventKind kind);
    EventKind any_kind(bool may_count);
    Stream &any_stream(bool is_immediate);
    Point submit(Stream &stream, Point after, bool is_barrier);
    uint32_t append_work(List list, Event signal, std::vector<Event> waits, bool must_launch = false);
    void hold_back(Stream &stream);
    void open_gates(const Set &needed);
    void finish(Stream &stream);
    Signal *signal_for(Stream &stream);
    void append_immediate();
    void await_signal();
    void recycle_signal();

    // random_replays.cpp
    Event own_event(Replayable &replayable, EventKind kind);
    void record_list();
    void record_graph();
    void settle(Replayable &replayable);
    void replay();
    void mutate();
    void destroy(Replayable &replayable);

    std::mt19937_64 random;
    ze_context_handle_t owner;
    ze_device_handle_t device;
    ze_module_handle_t module;
    std::vector<Kernel> kernels;
    // Each copy and fill writes to a cell of its own, and each launch to a counter of its own.
    uint32_t *cells, cell_count = 0;
    std::vector<uint32_t *> counters;
    std::vector<ze_event_pool_handle_t> pools;
    std::vector<Event> gates, spare_events;
    std::vector<List> spare_lists;
    std::deque<Stream> streams;
    std::deque<Signal> signals;
    std::deque<Replayable> replayables;
    size_t submissions = 0;
    Set known, opened;
};
