/* An exported bot as an engine: for each position on a line, it prints its move.
 *
 *   rj export expert --format c --out .
 *   cc -O2 engine.c bot.c rules.c -lm -o engine && rj eval cmd=./engine club
 */

#include <stdio.h>

#include "bot.h"
#include "rules.h"

static int best_move(const rj_game *game) {
    int8_t position[3][2][6];
    float scores[RJ_ACTIONS];
    rj_view(game, position);
    rj_scores((const int8_t(*)[2][6])position, scores); /* before C23, -pedantic asks for the cast */
    int best = 0;
    for (int action = 1; action < RJ_ACTIONS; action++)
        if (scores[action] > scores[best]) best = action;
    return best;
}

int main(void) {
    char line[1002];
    rj_game game;
    while (fgets(line, sizeof line, stdin)) {
        if (rj_parse(line, &game) && !rj_is_over(&game)) printf("{\"best\": %d}\n", best_move(&game));
        else printf("{\"error\": \"This is no live position under the published rules.\"}\n");
        fflush(stdout);
    }
    return 0;
}
