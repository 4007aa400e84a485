#include "comm/exchange.hpp"

#include "comm/route.hpp"
#include "comm/world.hpp"
#include "exec/lent_memory.hpp"

namespace natal::comm {
namespace {

std::size_t end_of(const std::vector<Part>& parts) {
  return parts.empty() ? 0 : parts.back().offset + parts.back().bytes;
}

std::unique_ptr<Carrier> carrier_by(Way way, Device device) {
  if (way == Way::copy) return carrier_by_copy(device);
  if (way == Way::mpi) return carrier_by_mpi(device);
  return way == Way::host ? carrier_by_host() : way == Way::ipc ? carrier_by_ipc() : carrier_by_nccl();
}

}  // namespace

Exchange::Exchange(Device device, Way to_itself)
    : outbox_(std::make_shared<exec::Buffer<std::byte>>(device)), inbox_(device) {
  lanes_[0].carrier = carrier_by(to_itself, device);
  if (size() == 1) return;
  const Route route = device == Device::gpu ? message_route() : Route{Way::mpi, Way::mpi, ""};
  lanes_[1].carrier = carrier_by(route.within_node, device);
  if (route.between_nodes != route.within_node) lanes_[2].carrier = carrier_by(route.between_nodes, device);
}

Exchange::Lane& Exchange::lane_to(int peer) {
  return lanes_[peer == rank() ? 0 : shares_node_with(peer) || !lanes_[2].carrier ? 1 : 2];
}

void* Exchange::prepare(const std::vector<Part>& sends, const std::vector<Part>& receives) {
  for (Lane& lane : lanes_) lane.messages = {};
  const std::size_t bytes = end_of(sends);
  if (bytes > outbox_->size()) {  // other ranks may have borrowed the old one, and then keep it alive
    const exec::Memory memory = outbox_->memory();
    const std::size_t granule = memory == exec::Memory::gpu ? exec::lending_granule : 1;
    const std::size_t room = outbox_->size() > 0 ? bytes + bytes / 4 : bytes;
    outbox_ = std::make_shared<exec::Buffer<std::byte>>(memory);
    outbox_->resize((room + granule - 1) / granule * granule);
  }
  inbox_.resize(end_of(receives));
  bytes_sent_ += bytes;
  for (Lane& lane : lanes_) lane.messages = {outbox_, inbox_.data(), {}, {}};
  for (const Part& part : sends) {
    if (part.bytes > 0) lane_to(part.peer).messages.sends.push_back(part);
  }
  for (const Part& part : receives) {
    if (part.bytes > 0) lane_to(part.peer).messages.receives.push_back(part);
  }
  return outbox_->data();
}

void Exchange::start() {
  for (Lane& lane : lanes_) {
    if (lane.messages.any()) lane.carrier->start(lane.messages);
  }
}

void* Exchange::finish() {
  for (Lane& lane : lanes_) {
    if (lane.messages.any()) lane.carrier->finish(lane.messages);
  }
  return inbox_.data();
}

}  // namespace natal::comm
