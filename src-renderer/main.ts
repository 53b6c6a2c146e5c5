import { mount } from 'svelte';
import App from './app/App.svelte';
import './styles/tokens.css';
import './styles/base.css';
import './styles/patterns.css';

mount(App, { target: document.getElementById('app') ?? document.body });
