// Part of <kiln/mpi.h>. Before any element moves, the ranks find out together whether the call can
// go ahead, so that none is left waiting for one that has thrown.
#pragma once

#include <af/array.h>
#include <af/exception.h>
#include <kiln/mpi/watchdog.h>
#include <kiln/types.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <climits>
#include <new>
#include <string>

namespace kiln {
namespace mpi {
namespace detail {

inline int free_duplicate(MPI_Comm /*owner*/, int /*key*/, void* value, void* /*state*/) {
  const int code = MPI_Comm_free(static_cast<MPI_Comm*>(value));
  delete static_cast<MPI_Comm*>(value);
  return code;
}

// Kiln's messages travel on a duplicate, where the program's own receives cannot take them.
inline MPI_Comm duplicate_of(MPI_Comm comm, const char* caller) {
  int is_between_groups = 0;
  succeed(MPI_Comm_test_inter(usable(comm), &is_between_groups));
  if (is_between_groups) fail(AF_ERR_ARG, "comm is an intercommunicator, but must be one group");
  static const int key = [] {
    int made = 0;
    succeed(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_duplicate, &made, nullptr));
    return made;
  }();
  void* value = nullptr;
  int is_found = 0;
  succeed(MPI_Comm_get_attr(comm, key, &value, &is_found));
  if (is_found) return *static_cast<MPI_Comm*>(value);
  const Timeout timeout(caller);
  MPI_Comm duplicate = MPI_COMM_NULL;
  succeed(MPI_Comm_dup(comm, &duplicate));
  succeed(MPI_Comm_set_attr(comm, key, new MPI_Comm(duplicate)));
  return duplicate;
}

enum class Function { choose_device, all_reduce, broadcast, gather, exchange_halos };

inline const char* name_of(Function function) {
  static const char* const names[] = {"choose_device", "all_reduce", "broadcast", "gather",
                                      "exchange_halos"};
  return names[static_cast<int>(function)];
}

// What the ranks must agree on. Those after `dim3` are arguments of the same names.
enum class Term { function, type, dim0, dim1, dim2, dim3, op, root, dim, width, edge, count };

class Call {
 public:
  const char* const name;
  const MPI_Comm comm;
  const int rank;
  const int size;

  Call(Function function, MPI_Comm given)
      : name(name_of(function)),
        comm(duplicate_of(given, name)),
        rank(mpi::rank(comm)),
        size(mpi::size(comm)) {
    terms_.fill(open);
    state(Term::function, static_cast<int>(function));
  }

  // A rank that leaves a term open accepts what the others say.
  void state(Term term, long long value) { terms_[static_cast<int>(term)] = value; }

  void state_array(const af::array& in, int except_dim = -1) {
    state(Term::type, in.type());
    for (int dim = 0; dim < 4; ++dim) {
      if (dim != except_dim) terms_[first_dim + dim] = in.dims(dim);
    }
    if (in.issparse()) fail(AF_ERR_ARG, "in is sparse, but must be dense");
  }

  // Runs this rank's work, and then throws on every rank if any failed or the terms differ.
  template <class Work>
  void together(const Work& work) {
    af_err code = AF_SUCCESS;
    std::string message;
    try {
      work();
    } catch (const af::exception& error) {
      code = error.err();
      message = error.what();
      message.erase(0, message.find('\n') + 1);  // The heading is added again.
    } catch (const std::bad_alloc&) {
      code = AF_ERR_NO_MEM;
      message = "the host is out of memory";
    }
    settle(code, message);
  }

  // What was agreed. Terms that every rank left open describe an empty array.
  af::dtype type() const {
    return static_cast<af::dtype>(agreed(static_cast<int>(Term::type), f32));
  }
  af::dim4 dims() const {
    return af::dim4(agreed(first_dim, 0), agreed(first_dim + 1, 1), agreed(first_dim + 2, 1),
                    agreed(first_dim + 3, 1));
  }

 private:
  enum : int { count = static_cast<int>(Term::count), first_dim = static_cast<int>(Term::dim0) };
  enum : long long { open = LLONG_MIN };

  long long agreed(int term, long long otherwise) const {
    return terms_[term] != open ? terms_[term] : otherwise;
  }

  // One reduction finds the most and the least of each term, and the first rank that failed.
  void settle(af_err code, const std::string& message) {
    const Timeout timeout(name);
    std::array<long long, 2 * count + 1> most;
    for (int term = 0; term < count; ++term) {
      most[term] = terms_[term];
      most[count + term] = terms_[term] == open ? terms_[term] : -terms_[term];
    }
    most.back() = code != AF_SUCCESS ? size - rank : 0;
    succeed(MPI_Allreduce(MPI_IN_PLACE, most.data(), 2 * count + 1, MPI_LONG_LONG, MPI_MAX, comm));
    if (most.back() != 0) {
      const int culprit = size - static_cast<int>(most.back());
      int number = code;
      succeed(MPI_Bcast(&number, 1, MPI_INT, culprit, comm));
      fail(static_cast<af_err>(number),
           text_from(culprit, std::string(name) + " failed on rank " + std::to_string(rank) + ": " +
                                  message));
    }
    for (int term = 0; term < count; ++term) {
      if (most[term] != open && most[term] != -most[count + term])
        disagree(term, -most[count + term], most[term]);
    }
    std::copy_n(most.begin(), terms_.size(), terms_.begin());
  }

  [[noreturn]] void disagree(int term, long long one, long long other) const {
    int ranks[] = {terms_[term] == one ? rank : size, terms_[term] == other ? rank : size};
    succeed(MPI_Allreduce(MPI_IN_PLACE, ranks, 2, MPI_INT, MPI_MIN, comm));
    const std::string first = text_from(std::min(ranks[0], ranks[1]), description());
    const std::string second = text_from(std::max(ranks[0], ranks[1]), description());
    const bool is_dim = term >= first_dim && term < first_dim + 4;
    const bool is_type = term == static_cast<int>(Term::type);
    fail(is_dim ? AF_ERR_SIZE : (is_type ? AF_ERR_DIFF_TYPE : AF_ERR_ARG),
         "the ranks disagree: " + first + ", but " + second);
  }

  std::string text_from(int source, const std::string& own) const {
    char text[1024] = {};
    own.copy(text, sizeof text - 1);
    succeed(MPI_Bcast(text, sizeof text, MPI_CHAR, source, comm));
    return text;
  }

  // Such as "rank 2 calls gather on f32[3 * 1 1] root=0 dim=1".
  std::string description() const {
    static const char* const arguments[] = {" op=", " root=", " dim=", " width=", " edge="};
    std::string text = "rank " + std::to_string(rank) + " calls " + name;
    if (terms_[static_cast<int>(Term::type)] != open) {
      text += std::string(" on ") + type_name(type());
      for (int term = first_dim; term < first_dim + 4; ++term) {
        text += term == first_dim ? "[" : " ";
        text += terms_[term] == open ? "*" : std::to_string(terms_[term]);
      }
      text += "]";
    }
    for (int term = first_dim + 4; term < count; ++term) {
      if (terms_[term] != open)
        text += arguments[term - first_dim - 4] + std::to_string(terms_[term]);
    }
    return text;
  }

  std::array<long long, count> terms_;
};

inline void require_within(const char* name, long long value, long long least, long long most) {
  if (value >= least && value <= most) return;
  fail(AF_ERR_ARG, std::string(name) + " is " + std::to_string(value) + ", but must be from " +
                       std::to_string(least) + " to " + std::to_string(most));
}

}  // namespace detail
}  // namespace mpi
}  // namespace kiln
