// The parts of a bundle's manifest that we use. The official types would end up in ours, and users do not have their package.

export interface StartConfig {
  command: string;
  args?: string[];
  env?: Record<string, string>;
}

export interface UserSetting {
  type: "string" | "number" | "boolean" | "directory" | "file";
  title: string;
  required?: boolean;
  default?: string | number | boolean | string[];
  multiple?: boolean;
  sensitive?: boolean;
  min?: number;
  max?: number;
}

export interface Manifest {
  name: string;
  version: string;
  server: {
    type: "node" | "python" | "binary" | "uv";
    entry_point: string;
    mcp_config?: StartConfig & { platform_overrides?: Record<string, Partial<StartConfig>> };
  };
  tools?: { name: string }[];
  tools_generated?: boolean;
  compatibility?: { platforms?: string[] };
  user_config?: Record<string, UserSetting>;
}
