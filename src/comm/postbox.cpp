#include "comm/postbox.hpp"

namespace tercet {

Postbox::~Postbox() {
  for (Letter& letter : letters_) {
    if (letter.request == MPI_REQUEST_NULL) continue;
    if (letter.is_incoming) MPI_Cancel(&letter.request);
    MPI_Request_free(&letter.request);
  }
}

void Postbox::send(int peer, std::span<const std::byte> bytes) {
  letters_.push_back({MPI_REQUEST_NULL, peer, false});
  comm_->check(MPI_Isend(bytes.data(), narrow(std::ssize(bytes)), MPI_BYTE, peer,
                         static_cast<int>(tag_), comm_->handle(), &letters_.back().request),
               what_);
}

void Postbox::receive(int peer, std::span<std::byte> bytes) {
  letters_.push_back({MPI_REQUEST_NULL, peer, true});
  comm_->check(MPI_Irecv(bytes.data(), narrow(std::ssize(bytes)), MPI_BYTE, peer,
                         static_cast<int>(tag_), comm_->handle(), &letters_.back().request),
               what_);
}

bool Postbox::retire_oldest() {
  if (pending() == 0) return false;
  int done = 0;
  comm_->check(
      MPI_Test(&letters_[static_cast<std::size_t>(first_)].request, &done, MPI_STATUS_IGNORE),
      what_);
  if (done == 0) return false;
  if (++first_ == std::ssize(letters_)) {
    letters_.clear();
    first_ = 0;
  }
  return true;
}

std::string Postbox::awaited() const {
  return "rank " + std::to_string(letters_.at(static_cast<std::size_t>(first_)).peer);
}

void Postbox::wait_for_all() {
  while (pending() > 0) {
    comm_->await(
        what_, [&] { return retire_oldest(); }, [&] { return awaited(); });
  }
}

}  // namespace tercet
