// Two exported bots play each other through P/Invoke, as they would in Unity or Godot. It prints saved games.
//
//   rj export novice --format c --name easy --out .
//   rj export expert --format c --name hard --out .
//   cc -O2 -shared -fPIC easy.c hard.c rules.c -lm -o libroughjustice.so
//   mcs Play.cs && mono Play.exe > games.jsonl && rj replay games.jsonl

using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

static class Native
{
    const string Library = "roughjustice"; // on iOS and in WebGL, "__Internal"
    const CallingConvention C = CallingConvention.Cdecl;
    public const int GameBytes = 73, Mover = 72, TextBytes = 80, PositionBytes = 36, Actions = 48, FirstRoll = 36;

    [DllImport(Library, CallingConvention = C)]
    public static extern void rj_deal([Out] byte[] game, int dice, ref ulong random);
    [DllImport(Library, CallingConvention = C)]
    public static extern int rj_throw(ref ulong random);
    [DllImport(Library, CallingConvention = C)]
    public static extern int rj_parse(string notation, [In, Out] byte[] game);
    [DllImport(Library, CallingConvention = C)]
    public static extern void rj_format(byte[] game, [Out] byte[] text);
    [DllImport(Library, CallingConvention = C)]
    public static extern int rj_is_legal(byte[] game, int action);
    [DllImport(Library, CallingConvention = C)]
    public static extern int rj_play([In, Out] byte[] game, int action, int rolled);
    [DllImport(Library, CallingConvention = C)]
    public static extern int rj_is_over(byte[] game);
    [DllImport(Library, CallingConvention = C)]
    public static extern int rj_points(byte[] game, int colour);
    [DllImport(Library, CallingConvention = C)]
    public static extern void rj_view(byte[] game, [Out] byte[] position);
    [DllImport(Library, CallingConvention = C)]
    public static extern void easy_scores(byte[] position, [Out] float[] scores);
    [DllImport(Library, CallingConvention = C)]
    public static extern void hard_scores(byte[] position, [Out] float[] scores);
}

static class Play
{
    const int White = 0, Black = 1;
    const int MostMoves = 1000; // both sides may roll for ever

    static string Notation(byte[] game)
    {
        var text = new byte[Native.TextBytes];
        Native.rj_format(game, text);
        return Encoding.ASCII.GetString(text, 0, Array.IndexOf(text, (byte)0));
    }

    static int BestMove(byte[] game)
    {
        var position = new byte[Native.PositionBytes];
        var scores = new float[Native.Actions];
        Native.rj_view(game, position);
        if (game[Native.Mover] == White) Native.easy_scores(position, scores);
        else Native.hard_scores(position, scores);
        int best = 0;
        for (int action = 1; action < Native.Actions; action++)
            if (scores[action] > scores[best]) best = action;
        return best;
    }

    static string SavedGame(ref ulong random)
    {
        var game = new byte[Native.GameBytes];
        Native.rj_deal(game, 12, ref random);
        string start = Notation(game);
        var moves = new List<string>();
        while (Native.rj_is_over(game) == 0 && moves.Count < MostMoves)
        {
            int action = BestMove(game), rolled = Native.rj_throw(ref random);
            Native.rj_play(game, action, rolled);
            moves.Add($"[{action}, {(action >= Native.FirstRoll ? rolled.ToString() : "null")}]");
        }
        return $"{{\"version\": 2, \"white\": \"easy\", \"black\": \"hard\", \"start\": \"{start}\", "
            + $"\"moves\": [{string.Join(", ", moves)}], \"final\": \"{Notation(game)}\", "
            + $"\"scores\": [{Native.rj_points(game, White)}, {Native.rj_points(game, Black)}], "
            + $"\"truncated\": {(Native.rj_is_over(game) == 0 ? "true" : "false")}}}";
    }

    static void Main()
    {
        ulong random = 0; // the seed
        for (int count = 0; count < 10; count++) Console.WriteLine(SavedGame(ref random));
    }
}
