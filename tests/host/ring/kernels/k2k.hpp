// Handlers that send each other messages.
#pragma once

#include <ringsim/ring.hpp>

namespace k2k {

/// The request type of all handlers in this file.
struct Command {
  enum Kind {
    send_commands,  // `count` commands of the kind `report`
    send_large,
    send_small,
    send_oversized,
    send_envelope,
    report,
    receive_large,
    wait_for_large,
    receive_envelope,
    ping_pong,  // is forwarded `count` times, and then reported
    send_blocking,
  };

  Kind kind;
  unsigned count;
  ring::KernelId target;
  ring::HlcTimestamp sent;  // the sender's clock immediately before the send
};

struct LargeMessage {
  unsigned number;
  unsigned filler[31];  // larger than a Command and than the default slot
};
struct SmallMessage {
  unsigned number;
};
struct OversizedMessage {
  char bytes[4096];
};

struct Report {
  ring::Status status;
  unsigned number;
  ring::MessageHeader header;
  ring::HlcTimestamp sent, received;
};

__device__ inline ring::Status send_one(ring::RingContext& ctx, const Command& command,
                                        unsigned number) {
  const ring::KernelId to = command.target;
  switch (command.kind) {
    case Command::send_commands:
      return ctx.k2k_send(to, Command{Command::report, number, 0, ctx.tick()}).status();
    case Command::send_large: return ctx.k2k_send(to, LargeMessage{number, {}}).status();
    case Command::send_small: return ctx.k2k_send(to, SmallMessage{number}).status();
    case Command::send_oversized: return ctx.k2k_send(to, OversizedMessage{}).status();
    default: return ctx.k2k_send(to, ring::Envelope::of(SmallMessage{number})).status();
  }
}

/// Replies with the first failure status and the number of successful sends.
__device__ inline void send_all(ring::RingContext& ctx, const Command& command) {
  Report report{};
  while (report.number < command.count && report.status == ring::Status::Ok) {
    report.status = send_one(ctx, command, report.number);
    if (report.status == ring::Status::Ok) ++report.number;
  }
  ctx.enqueue_output(report);
}

__device__ inline void receive_message(ring::RingContext& ctx, const Command& command) {
  if (command.kind == Command::receive_envelope) {
    const auto envelope = ctx.k2k_try_recv();
    return ctx.enqueue_output(Report{envelope.status(), envelope->as<SmallMessage>()->number,
                                     envelope->header, envelope->header.timestamp, ctx.tick()});
  }
  auto message = ctx.k2k_try_recv<LargeMessage>();
  while (!message && command.kind == Command::wait_for_large)
    message = ctx.k2k_try_recv<LargeMessage>();
  ctx.enqueue_output(Report{message.status(), message->number, {}, {}, {}});
}

__device__ inline void handle_in_thread(ring::RingContext& ctx, const Command& command) {
  if (command.kind < Command::report) return send_all(ctx, command);
  if (command.kind == Command::send_blocking) {
    for (unsigned number = 0; number < command.count; ++number) {
      const Command next{Command::report, number, 0, ctx.tick()};
      ctx.k2k_send_wait(command.target, next);
    }
  } else if (command.kind == Command::ping_pong && command.count > 0) {
    ctx.k2k_send(command.target,
                 Command{Command::ping_pong, command.count - 1, ctx.kernel_id(), ctx.tick()});
  } else if (command.kind == Command::report || command.kind == Command::ping_pong) {
    ctx.enqueue_output(
        Report{ring::Status::Ok, command.count, ctx.message(), command.sent, ctx.tick()});
  } else {
    receive_message(ctx, command);
  }
}

__device__ inline void handle_in_block(ring::RingContext& ctx, const Command& command) {
  if (ctx.thread_id().x == 1) handle_in_thread(ctx, command);
}

__device__ inline void handle_in_grid(ring::RingContext& ctx, const Command& command) {
  if (ctx.block_id().x == 1) handle_in_block(ctx, command);
}

}  // namespace k2k
