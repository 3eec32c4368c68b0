/* You play White against an exported bot, in a terminal.
 *
 *   rj export expert --format c --out .
 *   cc -O2 play.c bot.c rules.c -lm -o play && ./play [dice] [seed]
 */

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "bot.h"
#include "rules.h"

enum { WHITE, BLACK };
enum { PLACE, STACK_ON_OWN, STACK_ON_OTHER, ROLL };
static const char *const NAMES[] = {"White", "Black"}, *const COLOURS[] = {"white", "black"};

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

static void describe(const rj_game *game, int action) {
    int kind = action / 12, colour = game->mover ^ (action / 6 % 2);
    printf("%s a %s %d", kind == PLACE ? "place" : kind == ROLL ? "roll" : "stack", COLOURS[colour], action % 6 + 1);
    if (kind != PLACE && kind != ROLL) printf(" on %s's square", NAMES[game->mover ^ (kind == STACK_ON_OTHER)]);
}

static void show(const rj_game *game) {
    for (int colour = WHITE; colour <= BLACK; colour++) {
        printf("\n%s has %3d. Squares 1 to 6:", NAMES[colour], rj_points(game, colour));
        for (int face = 0; face < 6; face++) {
            int height = game->height[colour][face];
            if (height) printf(" %d%c", height, "wb"[game->column[colour][face][height - 1]]);
            else printf("  -");
        }
        printf("  Loose: ");
        for (int face = 0; face < 6; face++)
            for (int die = 0; die < game->loose[colour][face]; die++) printf("%d", face + 1);
    }
    printf("\n");
}

static int ask(const rj_game *game) {
    for (int action = 0; action < RJ_ACTIONS; action++) {
        if (!rj_is_legal(game, action)) continue;
        printf("%4d  ", action);
        describe(game, action);
        printf("\n");
    }
    char line[80];
    int action;
    do {
        printf("Type one of those numbers:\n");
        fflush(stdout);
        if (!fgets(line, sizeof line, stdin)) exit(0);
    } while (sscanf(line, "%9d", &action) != 1 || !rj_is_legal(game, action));
    return action;
}

int main(int count, char **arguments) {
    int dice = count > 1 ? atoi(arguments[1]) : 12;
    if (dice < 1 || dice > RJ_MAX_DICE) {
        fprintf(stderr, "A side has 1 to %d dice.\n", RJ_MAX_DICE);
        return 2;
    }
    uint64_t random = count > 2 ? strtoull(arguments[2], NULL, 10) : (uint64_t)time(NULL);
    rj_game game;
    rj_deal(&game, dice, &random);

    printf("A column shows its height and the colour on top.\n");
    while (!rj_is_over(&game)) {
        show(&game);
        int action = game.mover == WHITE ? ask(&game) : best_move(&game), rolled = rj_throw(&random);
        printf("%s plays %d: ", NAMES[game.mover], action);
        describe(&game, action);
        if (action / 12 == ROLL) printf(" and get %d", rolled);
        printf("\n");
        rj_play(&game, action, rolled);
    }
    printf("\nWhite %d, Black %d\n", rj_points(&game, WHITE), rj_points(&game, BLACK));
    return 0;
}
