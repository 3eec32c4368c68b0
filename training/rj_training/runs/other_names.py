"""What other libraries call our settings: Stable-Baselines3, RL Zoo, CleanRL and PQN's own code."""

from collections.abc import Collection

# Where one name stands under two of ours, the algorithm's own key is meant.
_THEIRS = {
    "algorithm": "algo alg_name",
    "steps": "n_timesteps total_timesteps timesteps num_timesteps total_steps num_iterations",
    "device": "cuda",
    "threads": "num_threads",
    "checkpoint_seconds": "save_freq",
    "curves.points": "eval_freq n_evaluations",
    "curves.games": "n_eval_episodes eval_episodes",
    "parallel_games": "n_envs num_envs",
    "hidden": "net_arch policy_kwargs hidden_size hidden_sizes num_layers",
    "network": "policy features_extractor_class activation_fn",
    "optimiser": "optimizer optimizer_class",
    "start_from": "trained_agent",
    "learning_rate": "lr",
    "reward_scale": "rew_scale",
    "rollout_steps": "n_steps num_steps",
    "return_steps": "n_steps n_step",
    "round_steps": "n_steps num_steps",
    "batch_size": "minibatch_size num_minibatches nminibatches",
    "epochs": "n_epochs update_epochs num_epochs noptepochs",
    "gae_lambda": "lam lambda",
    "trace": "gae_lambda q_lambda lam lambda",
    "clip_range": "clip_coef clip_eps cliprange",
    "entropy": "ent_coef entropy_coef",
    "updates": "gradient_steps train_freq train_frequency",
    "target_every": "target_update_interval target_network_frequency",
    "exploration": "exploration_final_eps end_e eps_finish",
    "random_moves": "exploration_final_eps end_e eps_finish",
    "exploration_share": "exploration_fraction eps_decay",
}
_WITHOUT_COUNTERPART = """
    anneal_lr capture_video clip_range_vf clip_vloss env env_id env_kwargs env_wrapper exp_name exploration_initial_eps
    frame_stack learning_starts max_grad_norm norm_adv normalize normalize_advantage optimize_memory_usage
    replay_buffer_kwargs save_model sde_sample_freq start_e stats_window_size target_kl tau tensorboard_log
    torch_deterministic track use_sde verbose vf_coef wandb_entity wandb_project_name gamma buffer_size
"""


def hint(key: str, known: Collection[str]) -> str | None:
    """A sentence on another library's `key`, given the keys that this algorithm has. None for any other key."""
    ours = [name for name, theirs in _THEIRS.items() if key in theirs.split()]
    if found := next((name for name in ours if name in known), None):
        return f"Did you mean {found!r}?"
    if ours or key in _WITHOUT_COUNTERPART.split():
        return "It has no counterpart here, so remove it."
    return None
