#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <set>

#include "plan/task_set.hpp"
#include "plan/triples.hpp"

using namespace tercet;

BOOST_AUTO_TEST_CASE(the_order_numbers_every_task_once) {
  for (const Index tiles : {1, 2, 3, 4, 5, 9, 16, 17, 18, 37}) {
    const TaskOrder order(tiles);
    BOOST_TEST(order.count() == tiles * (tiles + 1) * (tiles + 2) / 6);
    for (Index n = 0; n < order.count(); ++n) {
      const Task task = order.at(n);
      BOOST_TEST_REQUIRE((tiles > task.a && task.a >= task.b && task.b >= task.c && task.c >= 0));
      BOOST_TEST_REQUIRE(order.number_of(task) == n);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_order_holds_at_the_largest_size) {
  const TaskOrder order(20'000);
  for (Index back = 1; back <= order.count(); back += back / 3 + 1) {
    BOOST_TEST_REQUIRE(order.number_of(order.at(order.count() - back)) == order.count() - back);
  }
}

BOOST_AUTO_TEST_CASE(shares_split_any_set_evenly_among_any_ranks) {
  constexpr Index tiles = 23;
  std::vector<FinishedTask> finished;
  for (Index n = 0; n < TaskOrder(tiles).count(); n += n % 7 + 1)
    finished.push_back({TaskOrder(tiles).at(n), {}});
  const TaskSet rest = TaskSet::all_but(tiles, finished);
  for (const int ranks : {1, 2, 7, 1000, 5000}) {
    std::set<Task> seen;
    for (const FinishedTask& done : finished) seen.insert(done.task);
    for (int rank = 0; rank < ranks; ++rank) {
      const Share share(rest, rank, ranks);
      BOOST_TEST_REQUIRE(
          (share.size() == rest.size() / ranks || share.size() == rest.size() / ranks + 1));
      for (Index n = 0; n < share.size(); ++n) BOOST_TEST_REQUIRE(seen.insert(share.at(n)).second);
    }
    BOOST_TEST(std::ssize(seen) == TaskOrder(tiles).count());
  }
}

BOOST_AUTO_TEST_CASE(an_even_sample_has_its_part_of_the_cheap_tasks) {
  const TaskSet sample =
      TaskSet::even_sample(25, 117);  // One in 25 of 2925, of which 625 are cheap.
  BOOST_TEST(sample.size() == 117);
  BOOST_TEST(sample.size() - sample.group_bounds()[2] == 25);
}

BOOST_AUTO_TEST_CASE(sorted_triples_stand_for_all_ordered_ones) {
  for (const SortedTriples& triples :
       {SortedTriples{{5, 5, 5}, true, true}, SortedTriples{{3, 3, 4}, true, false},
        SortedTriples{{2, 6, 6}, false, true}, SortedTriples{{2, 3, 4}, false, false}}) {
    std::set<Triple> seen;
    int ordered = 0;
    for (std::uint32_t n = 0; n < triples.count(); ++n) {
      BOOST_TEST(seen.insert(triples.at(n)).second);
      ordered += triples.orders(triples.at(n));
    }
    const auto [x, y, z] = triples.extent;
    BOOST_TEST(ordered == x * y * z * order_count(triples.first_two_same, triples.last_two_same));
  }
  const SortedTriples largest{{1024, 1024, 1024}, true, true};
  BOOST_TEST((largest.at(largest.count() - 1) == Triple{1023, 1023, 1023}));
}
